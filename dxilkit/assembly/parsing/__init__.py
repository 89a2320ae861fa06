"""The parts of the parser. Each reader takes its tokens from one shared cursor."""
