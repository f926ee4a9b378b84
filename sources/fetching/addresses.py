"""Where each dataset is published. Files on GitHub are taken at a fixed commit."""

from tsllm.sources.fetching.hub import HubDataset, HubOrganisation
from tsllm.sources.fetching.providers import KnownFiles, ManualDownload, NamedArchives, Provider, Remote

# Zenodo's record for each dataset. Where there is a choice, the one with missing values holds only what was measured.
_MONASH_COMPLETE = {
    "australian_electricity_demand": 4659727,
    "cif_2016": 4656042,
    "covid_deaths": 4656009,
    "dominick": 4654802,
    "elecdemand": 4656069,
    "electricity_hourly": 4656140,
    "electricity_weekly": 4656141,
    "fred_md": 4654833,
    "hospital": 4656014,
    "kaggle_web_traffic_weekly": 4656664,
    "m1_monthly": 4656159,
    "m1_quarterly": 4656154,
    "m1_yearly": 4656193,
    "m3_monthly": 4656298,
    "m3_other": 4656335,
    "m3_quarterly": 4656262,
    "m3_yearly": 4656222,
    "m4_daily": 4656548,
    "m4_hourly": 4656589,
    "m4_monthly": 4656480,
    "m4_quarterly": 4656410,
    "m4_weekly": 4656522,
    "m4_yearly": 4656379,
    "nn5_weekly": 4656125,
    "pedestrian_counts": 4656626,
    "saugeenday": 4656058,
    "solar_10_minutes": 4656144,
    "solar_4_seconds": 4656027,
    "solar_weekly": 4656151,
    "tourism_monthly": 4656096,
    "tourism_quarterly": 4656093,
    "tourism_yearly": 4656103,
    "traffic_hourly": 4656132,
    "traffic_weekly": 4656135,
    "us_births": 4656049,
    "weather": 4654822,
    "wind_4_seconds": 4656032,
}
_MONASH_WITH_GAPS = {
    "bitcoin": 5121965,
    "car_parts": 4656022,
    "kaggle_web_traffic": 4656080,
    "kdd_cup_2018": 4656719,
    "london_smart_meters": 4656072,
    "nn5_daily": 4656110,
    "rideshare": 5122114,
    "sunspot": 4654773,
    "temperature_rain": 5129073,
    "vehicle_trips": 5122535,
    "wind_farms_minutely": 4654909,
}
_TIME_MMD = "Agriculture Climate Economy Energy Environment Health_AFR Health_US Security SocialGood Traffic"
_TRUCE_SPLITS = ("train", "val", "test")
_SMD_MACHINES = [f"machine-{group}-{n + 1}" for group, count in ((1, 8), (2, 9), (3, 11)) for n in range(count)]

_ARROW = r"(.+/(?:data-[^/]+\.arrow|state\.json|dataset_info\.json))"
_TSC = "https://www.timeseriesclassification.com/aeon-toolkit"
_UCR_ON_ZENODO = "https://zenodo.org/records/11198697/files/UCR%20Archive%202018.zip"
_UEA_ON_ZENODO = "https://zenodo.org/records/11206331/files/TSML%20MV%20Archive%202018.zip"
_TS_FILES = r"[^/]+_(?:TRAIN|TEST)\.ts"
_KAGGLE = "https://www.kaggle.com/api/v1/datasets/download"
_BENZINGA = f"{_KAGGLE}/miguelaenlle/massive-stock-news-analysis-db-for-nlpbacktests"
_PTBXL = "https://physionet.org/content/ptb-xl/get-zip/1.0.3/"
_ECG_QA = "https://github.com/Jwoo5/ecg-qa/archive/3eabbce1c633695a82afe47966aabce4d7caa06b.zip"
_TEST_DATA = "It is test data, for a recipe's `holdout`."
_JOINED = (
    "These arrays join all channels end to end. "
    "For a file each, see https://www.kaggle.com/datasets/patrickfleith/nasa-anomaly-detection-dataset-smap-msl."
)


def _github(repository: str, commit: str, *paths: str) -> list[Remote]:
    return [Remote(f"https://raw.githubusercontent.com/{repository}/{commit}/{path}", path) for path in paths]


def _monash() -> dict[str, list[Remote]]:
    files = {name: f"{record}/files/{name}_dataset" for name, record in _MONASH_COMPLETE.items()}
    files |= {name: f"{record}/files/{name}_dataset_with_missing_values" for name, record in _MONASH_WITH_GAPS.items()}
    members = r"(?:.*/)?([^/]+\.tsf)"
    return {n: [Remote(f"https://zenodo.org/records/{files[n]}.zip", n, archive=members)] for n in sorted(files)}


def _time_mmd(domain: str) -> list[Remote]:
    texts = (f"textual/{domain}/{domain}_{kind}.csv" for kind in ("report", "search"))
    commit = "00281e2d86058286d5548b15a7670e8eda57ef62"
    return _github("AdityaLab/Time-MMD", commit, f"numerical/{domain}/{domain}.csv", *texts)


def _smd(machine: str) -> list[Remote]:
    folders = ("train", "test", "test_label", "interpretation_label")
    paths = (f"ServerMachineDataset/{folder}/{machine}.txt" for folder in folders)
    return _github("NetManAIOps/OmniAnomaly", "7fb0e0acf89ea49908896bcc9f9e80fcfff6baf4", *paths)


def _ptbxl(records: str) -> list[Remote]:
    return [Remote(_PTBXL, records, archive=rf"[^/]+/({records}/.+|[^/]+\.csv|LICENSE\.txt)")]


def _ecg_qa(version: str) -> list[Remote]:
    return [Remote(_ECG_QA, version, archive=rf"[^/]+/(ecgqa/{version}/.+|LICENSE)")]


_PSM = _github(
    "eBay/RANSynCoders",
    "948e61eb579815ff2a6bce721332d8220d59ca47",
    *(f"data/{name}.csv" for name in ("train", "test", "test_label")),
)
_TTC = _github(
    "Rose-STL-Lab/Multimodal_Forecasting",
    "d59733f7cc0076ad4b90bfa61515ff7c06c73ddf",
    "data/climate_2014_2023_final.csv",
)
_EXAM = _github(
    "moment-timeseries-foundation-model/TimeSeriesExam", "384cf508", "output/round_3_folder/qa_dataset.json"
)
_CONTEXT_IS_KEY = _github("ServiceNow/context-is-key-forecasting", "80d66355", "results/all_tasks.json")
_TRUCE = {
    name: _github("harsh19/TRUCE", "2783fd7", *(f"processed_data/{stem}{split}.json" for split in _TRUCE_SPLITS))
    for name, stem in (("synthetic", "pilot13final"), ("stock", "pilot16b"))
}
_NEWS = {
    # The raw file of analyst ratings repeats the processed one, without its times of day.
    "benzinga": [
        Remote(
            _BENZINGA,
            "benzinga",
            archive=r"((?:analyst_ratings_processed|raw_partner_headlines)\.csv)",
            into="benzinga",
        )
    ],
    "sp500": [Remote(f"{_KAGGLE}/andrewmvd/sp-500-stocks", "sp500", archive=r"(sp500_(?:companies|stocks)\.csv)")],
}

PROVIDERS: dict[str, Provider] = {
    "table": ManualDownload(note="It reads your own files."),
    "wfdb": ManualDownload(note="It reads your own files."),
    "corpus": ManualDownload(note="It reads a corpus that `tsllm build` wrote."),
    "synthetic": ManualDownload(note="Its series are generated."),
    "textbook": ManualDownload(note="Its series are generated."),
    "classic": ManualDownload(note="Its data is installed with statsmodels."),
    "monash": KnownFiles(_monash()),
    "gift_pretrain": HubDataset("Salesforce/GiftEvalPretrain", _ARROW),
    "gift_eval": HubDataset("Salesforce/GiftEval", _ARROW, note=_TEST_DATA),
    "lotsa": HubDataset("Salesforce/lotsa_data", _ARROW),
    "utsd": HubDataset("thuml/UTSD", _ARROW, default=("UTSD-12G",)),
    "ucr": NamedArchives(f"{_TSC}/Archives/Univariate2018_ts.zip", f"{_TSC}/{{}}.zip", _TS_FILES, _UCR_ON_ZENODO),
    "uea": NamedArchives(f"{_TSC}/Archives/Multivariate2018_ts.zip", f"{_TSC}/{{}}.zip", _TS_FILES, _UEA_ON_ZENODO),
    "monster": HubOrganisation("monster-monash", r"([^/]+_[XYy]\.npy|test_indices_fold_\d\.txt|README\.md)"),
    "weather5k": ManualDownload(
        note="Download the zip file that https://github.com/taohan10200/WEATHER-5K links to in a browser, "
        "and unpack it into data/weather5k."
    ),
    "ptbxl": KnownFiles({records: _ptbxl(records) for records in ("records100", "records500")}),
    "ecg_qa": KnownFiles(
        {version: _ecg_qa(version) for version in ("ptbxl", "mimic-iv-ecg")},
        default=("ptbxl",),
        note="These are the questions. `tsllm fetch ptbxl` gets the signals; those of the MIMIC version are at "
        "https://physionet.org/content/mimic-iv-ecg/1.0/.",
    ),
    "msl": HubDataset("thuml/Time-Series-Library", r"(MSL/MSL_\w+\.npy)", note=_JOINED),
    "smap": HubDataset("thuml/Time-Series-Library", r"(SMAP/SMAP_\w+\.npy)", note=_JOINED),
    "psm": KnownFiles({"data": _PSM}),
    "smd": KnownFiles({machine: _smd(machine) for machine in _SMD_MACHINES}),
    "swat": ManualDownload(
        note="Request 'SWaT.A1 & A2_Dec 2015' at https://itrust.sutd.edu.sg/itrust-labs_datasets/, "
        "and put the workbooks of its folder Physical into data/swat."
    ),
    "sleep": ManualDownload(
        note="Accept the rules at https://www.kaggle.com/competitions/child-mind-institute-detect-sleep-states/data, "
        "and put train_series.parquet and train_events.csv into data/sleep."
    ),
    "news_stocks": KnownFiles(
        _NEWS,
        note="Bloomberg's articles were withdrawn over copyright. A copy that you may use goes into bloomberg/.",
    ),
    "time_mmd": KnownFiles({domain: _time_mmd(domain) for domain in _TIME_MMD.split()}),
    "ttc": KnownFiles(
        {"climate": _TTC},
        note="The medical part derives from MIMIC-III. If PhysioNet has credentialed you, add data/medical.",
    ),
    "fineweb_edu": HubDataset("HuggingFaceFW/fineweb-edu", r"(?:sample|data)/(.+\.parquet)", default=("10BT",)),
    "smoltalk": HubDataset("HuggingFaceTB/smoltalk", r"data/(.+\.parquet)", default=("all",)),
    "time_series_exam": KnownFiles({"round_3": _EXAM}, note=_TEST_DATA),
    "context_is_key": KnownFiles({"all_tasks": _CONTEXT_IS_KEY}, note=_TEST_DATA),
    "truce": KnownFiles(_TRUCE),
    "chatts": HubDataset("ChatTSRepo/ChatTS-Training-Dataset", r"(.+\.jsonl)"),
}
