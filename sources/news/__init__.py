"""Stock prices, joined with the news and the company behind each ticker."""
