"""Shape analysis by three-valued logic (Sagiv, Reps and Wilhelm, TOPLAS 2002)."""
