"""The live reports: figures from verdicts, by the rank and score as they were served."""
