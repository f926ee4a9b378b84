def sources() -> None:
    """List the source kinds, with their licences and where to get the data."""
    from tsllm.sources import catalogue

    for kind, about in catalogue().items():
        print(f"{kind}: {about.summary}")
        for key, value in {"licence": about.licence, "cite": about.citation, "from": about.url}.items():
            if value:
                print(f"    {key}: {value}")
