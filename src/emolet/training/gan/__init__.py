"""More training examples from a class-conditional GAN."""
