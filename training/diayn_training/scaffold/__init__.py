"""`diayn-train init`: a robot file from a MuJoCo model alone."""
