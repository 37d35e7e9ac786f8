"""Examples that feed image and video files to models from the Hugging Face hub."""
