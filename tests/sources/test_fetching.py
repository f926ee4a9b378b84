"""Every download here goes to a server on the loopback interface, which stands in for the publishers."""

import hashlib
import io
import json
import os
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest
from filelock import FileLock

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources import fetching
from tsllm.sources.fetching import transfer
from tsllm.sources.fetching.addresses import PROVIDERS
from tsllm.sources.fetching.archives import inside

import texts_support
from hub_support import Hub, Repo
from support import run_tsllm

COMMIT = "c" * 40
TSF = "@attribute series_name string\n@frequency daily\n@data\nT1:1,2,3\n"
slow = pytest.mark.slow


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server.host, unquote(urlsplit(self.path).path)[1:]
        host.asked.append((path, dict(self.headers)))
        host.on_request(path)
        data, status, headers = host.files.get(path), 200, {"Content-Type": host.content_type}
        if host.statuses or data is None:
            return self.send_error(host.statuses.pop(0) if host.statuses else 404)
        headers["ETag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        wanted = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        if wanted and host.resumes and self.headers["If-Range"] in (None, headers["ETag"]):
            start = int(wanted[1])
            status, stretch = (206, f"{start}-{len(data) - 1}") if start < len(data) else (416, "*")
            headers["Content-Range"], data = f"bytes {stretch}/{len(data)}", data[start:]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        sent = data[: host.breaks.pop(0)] if host.breaks and "/api/" not in path else data
        host.sent += len(sent) * ("/api/" not in path)
        return self.wfile.write(sent)

    def log_message(self, *_):
        pass


class Host:
    def __init__(self, url):
        self.url, self.files, self.asked, self.sent = url, {}, [], 0
        self.breaks, self.statuses, self.resumes, self.content_type = [], [], True, "application/octet-stream"
        self.on_request = lambda path: None

    def address(self, kind, subset, index=0):
        return PROVIDERS[kind].subsets([subset], None)[subset][index].url.partition("://")[2]

    def offer_on_hub(self, repository, files):
        listed = [
            {"rfilename": name, "size": len(data), "lfs": {"size": len(data), "pointerSize": 1, "sha256": _sha(data)}}
            for name, data in files.items()
        ]
        info = {"id": repository, "sha": COMMIT, "siblings": listed}
        self.files[f"huggingface.co/api/datasets/{repository}"] = json.dumps(info).encode()
        self.files |= {f"huggingface.co/datasets/{repository}/resolve/{COMMIT}/{n}": data for n, data in files.items()}

    def fetch(self, kind, out, *only):
        return fetching.fetch(kind, out, only, mirror=self.url, progress=False)


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setenv("NETRC", os.devnull)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.host = Host(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.host
        server.shutdown()


@pytest.fixture
def climate(host, tmp_path):
    """TTC's one file, on offer."""
    address, data = host.address("ttc", "climate"), bytes(range(256)) * 40
    host.files[address] = data
    return SimpleNamespace(address=address, data=data, file=tmp_path / "data" / "climate_2014_2023_final.csv")


def _sha(data):
    return hashlib.sha256(data).hexdigest()


def files_in(folder, prefix=""):
    found = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}
    return {prefix + name: file.read_bytes() for name, file in found.items() if not name.startswith(".")}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def printed(kind, folder, **options):
    return [record.to_json() for record in sources.read(kind, folder, **options)]


def test_every_kind_says_where_its_data_comes_from():
    assert PROVIDERS.keys() == sources.SOURCES.keys()
    assert fetching.how_to_get("monash") == "Run `tsllm fetch monash`."


@pytest.mark.parametrize(("kind", "place"), [("swat", "itrust"), ("sleep", "kaggle"), ("weather5k", "WEATHER-5K")])
def test_data_behind_a_form_is_not_fetched_but_its_place_is_named(tmp_path, kind, place):
    with pytest.raises(UserError, match=rf"{place}.*data/{kind}"):
        fetching.fetch(kind, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_misspelt_subset_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'm4_hourly'"):
        fetching.subsets("monash", ["m4_hourli"])


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:\\x", "link/x"])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "link").symlink_to(tmp_path)
    with pytest.raises(UserError, match="outside"):
        inside(tmp_path / "out", name)


@slow
@pytest.mark.parametrize(
    ("kind", "repository"), [("fineweb_edu", "HuggingFaceFW/fineweb-edu"), ("smoltalk", "HuggingFaceTB/smoltalk")]
)
def test_the_usual_subset_of_a_hub_dataset_lands_where_its_source_reads_it(host, tmp_path, kind, repository):
    texts_support.WRITERS[kind](tmp_path / "published")
    host.offer_on_hub(repository, files_in(tmp_path / "published") | {"data/other/0.parquet": b"x", "README.md": b"x"})
    assert printed(kind, host.fetch(kind, tmp_path / "out")) == printed(kind, tmp_path / "published")
    assert not any("Authorization" in headers for _, headers in host.asked)
    listed = {subset.name: subset for subset in fetching.subsets(kind, mirror=host.url)}
    assert (len(listed), listed["other"]) == (2, ("other", 1, 1, False))


@slow
@pytest.mark.parametrize(
    ("kind", "sample", "only"),
    [
        ("gift_eval", "gift_eval_repackaged", ["us_births", "hospital"]),
        ("lotsa", "pretrain_repackaged", ["gefcom2012_load"]),
        ("msl", "msl-smap/tslib", []),
        ("smap", "msl-smap/tslib", []),
    ],
)
def test_a_sample_fetched_from_the_hub_reads_as_it_does_in_place(host, tmp_path, samples, kind, sample, only):
    host.offer_on_hub(PROVIDERS[kind].repository, files_in(samples / sample))
    in_place = printed(kind, samples / sample, **({"include": only} if only else {}))
    assert printed(kind, host.fetch(kind, tmp_path / "out", *only)) == in_place != []


@slow
@pytest.mark.parametrize(
    ("kind", "sample", "only"),
    [
        ("smd", "smd", ["machine-1-6", "machine-3-3"]),
        ("psm", "psm/rounded-excerpt", ["data"]),
        ("time_series_exam", "timeseriesexam", ["round_3"]),
        ("context_is_key", "context_is_key", ["all_tasks"]),
    ],
)
def test_a_sample_fetched_from_github_reads_as_it_does_in_place(host, tmp_path, samples, kind, sample, only):
    files = files_in(samples / sample)
    for remote in (remote for own in PROVIDERS[kind].subsets(only, None).values() for remote in own):
        [name] = [name for name in files if remote.name.endswith(f"/{name}") or name == remote.name]
        host.files[remote.url.partition("://")[2]] = files[name]
    assert printed(kind, host.fetch(kind, tmp_path / "out", *only)) == printed(kind, samples / sample) != []


@slow
def test_fetched_questions_find_the_signals_fetched_beside_them(host, tmp_path, samples):
    signals = samples / "ptb-xl" / "1.0.1"
    host.files[host.address("ptbxl", "records100")] = zipped(files_in(signals, "ptb-xl-1.0.3/"))
    host.files[host.address("ecg_qa", "ptbxl")] = zipped(files_in(samples / "ecg-qa", "ecg-qa-3eabbce/"))
    assert sum(1 for _ in sources.read("ptbxl", host.fetch("ptbxl", tmp_path / "ptbxl", "records100"))) == 400
    assert next(sources.read("ecg_qa", host.fetch("ecg_qa", tmp_path / "ecg_qa"))).questions


@slow
def test_a_whole_archive_lands_with_a_folder_for_each_dataset(host, tmp_path, samples):
    archive = samples / "uea" / "Multivariate_ts"
    host.files[PROVIDERS["uea"].whole.partition("://")[2]] = zipped(files_in(archive, "Multivariate_ts/"))
    assert printed("uea", host.fetch("uea", tmp_path / "out")) == printed("uea", archive)


@slow
def test_files_on_github_land_where_their_source_reads_them(host, tmp_path):
    texts_support.write_time_mmd(tmp_path / "published")
    host.files = files_in(tmp_path / "published", host.address("time_mmd", "Energy").partition("numerical")[0])
    folder = host.fetch("time_mmd", tmp_path / "out", "Energy", "Cl*")
    assert printed("time_mmd", folder) == printed("time_mmd", tmp_path / "published")


@slow
def test_news_and_prices_come_from_two_archives(host, tmp_path):
    texts_support.write_news_stocks(tmp_path / "published", 60)
    files = files_in(tmp_path / "published")
    stocks = "Date,Symbol,Close\n" + "".join(f"{day},ACME,5\n" for day in texts_support.weekdays("2012-01-02", 60))
    sp500 = {"sp500_companies.csv": files["sp500_companies.csv"], "sp500_stocks.csv": stocks, "sp500_index.csv": ""}
    host.files[host.address("news_stocks", "sp500")] = zipped(sp500)
    host.files[host.address("news_stocks", "benzinga")] = zipped(files_in(tmp_path / "published" / "benzinga"))
    [record] = sources.read("news_stocks", host.fetch("news_stocks", tmp_path / "out"))
    assert (record.length, len(record.texts), "Anvils" in record.description) == (60, 7, True)


@slow
def test_one_archive_serves_two_subsets_and_only_those_asked_for(host, tmp_path):
    members = ["ptbxl_database.csv", "records100/00000/00001_lr.dat", "records500/00000/00001_hr.dat"]
    host.files[host.address("ptbxl", "records100")] = zipped({f"ptb-xl-1.0.3/{name}": "x" for name in members})
    assert list(files_in(host.fetch("ptbxl", tmp_path / "both"))) == members
    assert len(host.asked) == 1
    assert list(files_in(host.fetch("ptbxl", tmp_path / "one", "records100"))) == members[:2]


@slow
def test_datasets_of_an_archive_or_an_organisation_are_fetched_by_name(host, tmp_path):
    offered = ["Tiny_TRAIN.ts", "Tiny_TEST.ts", "Tiny_TEST.arff", "__MACOSX/._Tiny_TEST.ts"]
    host.files[host.address("ucr", "Tiny")] = zipped(dict.fromkeys(offered, "x"))
    assert list(files_in(host.fetch("ucr", tmp_path / "ucr", "Tiny"))) == ["Tiny/Tiny_TEST.ts", "Tiny/Tiny_TRAIN.ts"]
    host.files["huggingface.co/api/datasets"] = b'[{"id": "monster-monash/Tiny"}, {"id": "monster-monash/Huge"}]'
    host.offer_on_hub("monster-monash/Tiny", {"Tiny_X.npy": b"x", "Tiny_X.csv": b"y", "Tiny.py": b"z"})
    assert list(files_in(host.fetch("monster", tmp_path / "monster", "Tiny"))) == ["Tiny/Tiny_X.npy"]


@slow
def test_a_broken_connection_and_a_busy_server_cost_no_byte_twice(host, climate, tmp_path):
    host.statuses, host.breaks = [503, 429], [1000, 1, 0, 3000]
    host.fetch("ttc", tmp_path)
    assert (climate.file.read_bytes(), host.sent) == (climate.data, len(climate.data))


@slow
@pytest.mark.parametrize("since", ["nothing happened", "the file changed", "the server stopped resuming"])
def test_a_later_run_resumes_only_what_is_still_the_same_file(host, climate, tmp_path, since):
    host.breaks = [4000, 0, 0, 0]
    with pytest.raises(UserError, match="Run fetch again to resume"):
        host.fetch("ttc", tmp_path)
    assert not files_in(tmp_path)
    host.sent, host.resumes = 0, since != "the server stopped resuming"
    if since == "the file changed":
        host.files[climate.address] = climate.data[::-1]
    host.fetch("ttc", tmp_path)
    assert climate.file.read_bytes() == host.files[climate.address]
    assert host.sent == len(climate.data) - 4000 * (since == "nothing happened")


@slow
def test_a_rerun_fetches_only_what_is_missing_and_replaces_nothing(host, tmp_path):
    host.files[host.address("monash", "us_births")] = zipped({"us_births_dataset.tsf": TSF})
    file = host.fetch("monash", tmp_path, "us_births") / "us_births_dataset.tsf"
    file.write_text("edited")
    host.fetch("monash", tmp_path, "us_births")
    assert (file.read_text(), len(host.asked)) == ("edited", 1)
    file.unlink()
    assert printed("monash", host.fetch("monash", tmp_path, "us_births"))[0]["id"] == "us_births/T1"
    assert not list(tmp_path.glob(".fetch/*.part"))


@slow
def test_a_file_with_the_wrong_digest_is_not_kept(host, tmp_path):
    host.offer_on_hub("HuggingFaceTB/smoltalk", {"data/all/train.parquet": b"right"})
    host.files[f"huggingface.co/datasets/HuggingFaceTB/smoltalk/resolve/{COMMIT}/data/all/train.parquet"] = b"wrong"
    with pytest.raises(UserError, match="arrived damaged"):
        host.fetch("smoltalk", tmp_path)
    assert not files_in(tmp_path)


@slow
@pytest.mark.parametrize("name", ["../escaped.tsf", "a/../../escaped.tsf", "ABSOLUTE", "LINK"])
def test_an_archive_that_reaches_out_of_the_folder_is_not_unpacked(host, tmp_path, name):
    member = zipfile.ZipInfo(str(tmp_path / "escaped.tsf") if name == "ABSOLUTE" else name)
    member.external_attr = (0o120777 if name == "LINK" else 0o100644) << 16
    host.files[host.address("monash", "weather")] = zipped({"fine.tsf": TSF, member: ".."})
    with pytest.raises(UserError, match="Nothing was unpacked"):
        host.fetch("monash", tmp_path / "out", "weather")
    assert not list(tmp_path.rglob("*.tsf"))


@slow
def test_what_does_not_fit_on_the_disk_is_refused_before_it_is_written(host, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    host.offer_on_hub("HuggingFaceTB/smoltalk", {"data/all/train.parquet": bytes(2000)})
    with pytest.raises(UserError, match=r"takes 2\.0 kB, but .* has 1\.0 kB free"):
        host.fetch("smoltalk", tmp_path)
    assert host.sent == 0
    host.files[host.address("monash", "weather")] = zipped({"weather.tsf": bytes(2000)})
    with pytest.raises(UserError, match=r"unpacks to 2\.0 kB"):
        host.fetch("monash", tmp_path, "weather")
    host.sent = 0
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=9000))
    assert (list(files_in(host.fetch("monash", tmp_path, "weather"))), host.sent) == (["weather.tsf"], 0)


@slow
def test_what_is_not_the_data_is_reported_in_a_line(host, climate, tmp_path):
    with pytest.raises(UserError, match=r"Nope\.zip answers with 404"):
        host.fetch("ucr", tmp_path, "Nope")
    with pytest.raises(UserError, match=r"Cannot list HuggingFaceTB/smoltalk .*\(404\)"):
        host.fetch("smoltalk", tmp_path)
    host.files[host.address("monash", "weather")] = b"no archive"
    with pytest.raises(UserError, match="is no zip file"):
        host.fetch("monash", tmp_path, "weather")
    host.content_type = "text/html; charset=utf-8"
    with pytest.raises(UserError, match="a web page, not the file"):
        host.fetch("ttc", tmp_path)
    with FileLock(tmp_path / ".fetch" / "lock"), pytest.raises(UserError, match="another fetch"):
        host.fetch("ttc", tmp_path)
    assert not files_in(tmp_path)


@slow
def test_the_command_fills_data_and_prints_the_folder(host, climate, tmp_path):
    result = run_tsllm("fetch", "ttc", "--mirror", host.url, cwd=tmp_path)
    assert (result.returncode, result.stdout.strip()) == (0, str(tmp_path / "data" / "ttc"))
    assert list(files_in(tmp_path / "data" / "ttc").values()) == [climate.data]
    assert "MIMIC" in result.stderr
    assert re.search(r"Energy +3 +not listed +yes", run_tsllm("fetch", "time_mmd", "--list").stdout)


@slow
def test_the_catalogue_shows_licences_and_the_way_to_the_data():
    assert "    data: Run `tsllm fetch monash`." in run_tsllm("sources").stdout
    entry = json.loads(run_tsllm("sources", "news_stocks", "--json").stdout)["news_stocks"]
    assert "cutoffs" in entry["options"] and "Benzinga" in entry["licence"]


@slow
def test_files_come_several_at_once_under_our_own_name(host, tmp_path):
    host.files = {host.address("psm", "data", number): b"x" for number in range(3)}
    together = threading.Barrier(3, timeout=20)
    host.on_request = lambda _: together.wait()
    assert len(files_in(host.fetch("psm", tmp_path))) == 3
    assert all(re.fullmatch(r"tsllm/\d.*", headers["User-Agent"]) for _, headers in host.asked)


@slow
@pytest.mark.parametrize("receipt", ["", "{", "3", "[]", "[" * 5000])
def test_a_damaged_receipt_costs_only_the_download(host, tmp_path, receipt):
    host.files[host.address("monash", "us_births")] = zipped({"us_births_dataset.tsf": TSF})
    host.fetch("monash", tmp_path, "us_births")
    next(tmp_path.glob(".fetch/*.json")).write_text(receipt)
    assert list(files_in(host.fetch("monash", tmp_path, "us_births"))) == ["us_births_dataset.tsf"]


@slow
@pytest.mark.parametrize(("only", "datasets"), [((), ["A", "B", "C"]), (("A", "B"), ["A", "B"])])
def test_zenodo_stands_in_when_the_archives_own_site_is_down(host, tmp_path, only, datasets):
    members = [f"UCR/{name[0]}/{name}_{split}.ts" for name in ("A", "A_eq", "B", "C") for split in ("TEST", "TRAIN")]
    host.files[unquote(PROVIDERS["ucr"].backup).partition("://")[2]] = zipped(dict.fromkeys(members, "x"))
    host.files |= {host.address("ucr", name): b"a page about maintenance" for name in only}
    wanted = [f"{name}/{name}_{split}.ts" for name in datasets for split in ("TEST", "TRAIN")]
    assert list(files_in(host.fetch("ucr", tmp_path, *only))) == wanted
    assert sum(path.startswith("zenodo.org") for path, _ in host.asked) == 1
    host.asked.clear()
    host.fetch("ucr", tmp_path, *only)
    assert not host.asked


@slow
def test_the_hubs_client_downloads_only_what_is_missing(tmp_path):
    hub, out = Hub(), tmp_path / "out"
    files = {f"data/all/[{n}].parquet": bytes([n]) * 99 for n in range(3)} | {"data/other/0.parquet": b"x"}
    hub.repos["dataset", "HuggingFaceTB/smoltalk"] = Repo(False, [files])
    settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": "hf_dummy", "HF_HUB_OFFLINE": "0"}
    settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "127.0.0.1"}
    try:
        hub.fail("resolve", 403)
        done = run_tsllm("fetch", "smoltalk", "--out", out, env=os.environ | settings)
        assert done.stderr.splitlines()[-1].startswith("Error: Cannot download HuggingFaceTB/smoltalk from the")
        assert len(files_in(out)) < 3
        (out / "all").mkdir(exist_ok=True)
        (out / "all/[0].parquet").write_bytes(b"edited")
        assert run_tsllm("fetch", "smoltalk", "--out", out, env=os.environ | settings).returncode == 0
    finally:
        hub.shutdown()
        hub.server_close()
    assert files_in(out) == {
        "all/[0].parquet": b"edited",
        "all/[1].parquet": b"\1" * 99,
        "all/[2].parquet": b"\2" * 99,
    }
    assert "tree" in hub.routes and not list(out.glob(".fetch/**/*.parquet"))


def test_a_recipe_needs_each_folder_once_and_only_the_datasets_that_it_reads(tmp_path):
    def monash(folder, **options):
        return {"kind": "monash", "path": str(tmp_path / folder), **options}

    (tmp_path / "own").mkdir()
    (tmp_path / "own/a.tsf").write_text(TSF)
    given = [monash("a", include="m4_*"), monash("a", include="hospital"), monash("b"), monash("b", include="weather")]
    given += [monash("own"), monash("gone.tsf"), {"kind": "synthetic"}]
    given += [{"kind": "ecg_qa", "path": str(tmp_path / "qa"), "signals": str(tmp_path / "ecg")}]
    found = fetching.needs((one["kind"], sources.source_class(one.pop("kind"))(**one)) for one in given)
    assert [(need.kind, os.path.basename(need.folder), need.only, bool(need.obstacle)) for need in found] == [
        ("monash", "a", ("hospital", "m4_*"), False),
        ("monash", "b", (), False),
        ("monash", "gone.tsf", (), True),
        ("ecg_qa", "qa", (), False),
        ("ptbxl", "ecg", (), False),
    ]


@slow
def test_the_command_fetches_what_a_recipe_reads_and_goes_on_after_a_failure(host, climate, tmp_path):
    flags = ["--only", "ttc-*,swat,psm", "--set", "holdout=[]", "--data", tmp_path, "--mirror", host.url]
    result = run_tsllm("fetch", "paper", *flags)
    assert (result.returncode, result.stdout.split()) == (1, [str(tmp_path / "ttc")])
    assert list(files_in(tmp_path / "ttc").values()) == [climate.data]
    assert "(swat) is left to you. Request" in result.stderr and "the download of psm failed" in result.stderr
