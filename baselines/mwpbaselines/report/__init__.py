"""What the baselines add to reports: the papers' claims, and the analyses of LeAp. No torch."""
