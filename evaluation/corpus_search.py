from tsllm.analysis.scored import ScoredData, Search, Sourced

__all__ = ["ScoredData", "Search", "Sourced"]
