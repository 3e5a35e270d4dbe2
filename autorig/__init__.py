"""Turn a 3D head into a face that can blink, smile and speak."""
