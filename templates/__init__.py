"""The wordings of prompts, and the renderer that turns one into message parts."""
