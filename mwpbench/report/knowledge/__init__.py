"""What LeAp learned: tables, figures and exports, from the files that its runs leave."""
