"""Score a saved run's nodes, rollouts from them, or fixed actions."""
