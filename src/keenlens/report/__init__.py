"""Page layout, and the pictures and charts that every report shares."""
