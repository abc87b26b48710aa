title: Multi-X/Y
