"""The frozen public encoders: their files, their vocabularies and their graph."""
