"""Sample datasets: seeded generators, and a gallery of generated and real tables."""
