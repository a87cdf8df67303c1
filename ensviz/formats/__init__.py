"""Read, write and measure models in the formats of other libraries, and in our own."""
