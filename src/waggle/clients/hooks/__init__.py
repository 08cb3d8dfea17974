"""What clients run at the start, on each prompt and after each turn. It must import little."""
