"""The start and the cut of Crivelli, Cernuschi-Frías, Bouthemy and Yao (section 6)."""
