"""The parts of the Study and Paper pages."""
