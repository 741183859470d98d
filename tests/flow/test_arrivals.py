import os

import pytest

import verides as vd
from verides.experiments.listings import as_csv
from verides.flow import Flow, NotationError, Pool, Source, read_arrivals

CLEAN = "time,service_time,kind\n1.5,2,a\n3,0.25,b\n3,4,c d\n"
READ = ((1.5, 3, 3), {"service_time": (2, 0.25, 4), "kind": ("a", "b", "c d")})


@pytest.fixture
def read(tmp_path):
    def values(text, /, **options):
        path = tmp_path / "day.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        found = read_arrivals(path, **options)
        return found.times, {name: each.values for name, each in found.attributes.items()}

    return values


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("time,service_time", " Time , Service Time").replace(",a", ', "a"'),
        "Monday, by time\n\n" + CLEAN.replace("\n", ",,\n,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        'Time,,\n"Ward" 3,,\n' + CLEAN.replace("time,", "Time (min),", 1),
        ",time,service_time,kind\n0,1.5,2,a\n1,3,0.25,b\n2,3,4,c d\n",
        'kind,time,service time\nb,3,"0,25"\nc d,3,4\na,"1,5",2',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == READ


@pytest.mark.parametrize(
    ("cells", "options", "times"),
    [
        ("8:00|08:30:30|1:15 PM|25:00", {}, (480, 510.5, 795, 1500)),
        ("12:05 am|12:05 p.m.", {}, (5, 725)),
        ("8:00|9:00", {"start": "7:30", "unit": "hours"}, (0.5, 1.5)),
        ("2024-03-01 00:10|2024-02-28T23:50:00", {}, (1430, 2890)),
        ("2024-03-01 08:10", {"start": "8:00"}, (10,)),
        ("2024-03-01 08:10", {"start": "2024-02-29"}, (1930,)),
        ("2024-03-31T01:30+01:00|2024-03-31T03:30+02:00", {}, (90, 150)),
        ("01/02/2024 0:05|02/02/2024 0:05", {"format": "%d/%m/%Y %H:%M"}, (5, 1445)),
        ("29/02/2024 0:05|01/03/2024 00:05:30", {}, (5, 1445.5)),
        ("2/29/24 12:05 AM|3/1/24 1:00 PM", {}, (5, 2220)),
        ("01.02.2024 8:00|02.02.2024", {}, (480, 1440)),
        ("29 Feb 2024 8:00|1 Mar 2024 8:00", {"start": "29 Feb 2024 7:00"}, (60, 1500)),
        ("2024/02/29 8:00 UTC|2024/02/29 10:00 +0100", {}, (480, 540)),
        ("2024-02-29 8:00|2024-02-29 08:00 PM", {}, (480, 1200)),
        ("1.234|2.345", {"unit": None}, (1.234, 2.345)),
        ("100|1,5e2", {"start": 100, "unit": None}, (0, 50)),
    ],
)
def test_clock_times_and_dates(read, cells, options, times):
    assert read("time\n" + cells.replace("|", "\n"), **{"unit": "minute"} | options)[0] == times


def test_columns_are_chosen_and_named(read):
    text = "At,ID,Class,Urgent,Notes\n1,007,2,TRUE,\n2,A1,3,false,5\n"
    found = read(text, time="at", columns=["id", "class", "urgent"], kinds={"ID": "text"})[1]
    assert found == {"id": ("007", "A1"), "class_": (2, 3), "urgent": (True, False)}
    assert read(text, time="at", columns={"rank": "Class"})[1] == {"rank": (2, 3)}
    assert read("time;x\n1.234;1\n", decimal=".")[0] == (1.234,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time\n\n", "no row below"),
        ("when,x\n1,2", "row 1: no column is named `time`"),
        ("time,x,X\n1,2,3", "two columns are named"),
        ("time,x\n1,2\n\n2,n/a", "row 4: `x` is 'n/a', but the column holds numbers"),
        ("time,x\n1,\n2,3", "row 2: `x` is blank"),
        ("time,x\n1,true\n2,maybe", "row 3: .*true and false"),
        ("time,x\n1,2\nTotal,2", "row 3: .*a total"),
        ("who,time\na,1\nb,2\nSum,3", "row 4: .*a total"),
        ("time,x\n1,2,5", "row 2: .*more cells"),
        ('time,x\n1,"a\n2,b', "row 2: a quote"),
        ("time\n1\nnan", "row 3"),
        ("time\n1\n1e999", "row 3: .*too large"),
        ("time\n1\n1e300", "row 3: .*too large"),
        ("time\n1\n-2", "row 3: .*before the start"),
        ("time;x\n1.234;1", "row 2: .*thousands"),
        ("time;x\n1,5;1\n1.234;1", 'row 3: .*decimal="," if it is 1234'),
        ("time;x\n1,5;1\n2.25;1", "row 3: .*decimal mark is ','"),
        ('time,x\n1,"1,234"', "row 2: .*thousands"),
        ("time\n800\n1,200", "row 3: .*thousands"),
        ("time\n01/02/2024 8:00", 'row 2: .*"%d/%m/%Y %H:%M" or format="%m/%d/%Y %H:%M"'),
        ("time\n14/03/24", "row 2: .*either of two days"),
        ("time\n14/03/2024\n03/15/2024", "row 3: .*not a date like the others"),
        ("time\n2024-03-01 08.30", "row 2: .*not a date"),
        ("time,x\n1,0:05:30", "row 2: .*unit="),
        ("time,x\n1,Yes\n2,No", "row 2: .*truth value or text"),
        ("time,x,kind\n1,2,a\n3,4", "row 3: the file ends in the middle"),
        ("time\n8:00", "row 2: .*unit="),
        ("time\n8:00\n8:75", "row 3: .*not a clock time"),
        ("time\n23:50\n0:10", "row 3: .*the next day"),
        ("time\n2024-01-01\n2024-01-01T08:00Z", "row 3: .*time zone"),
        ("time,x\n1,é".encode("cp1252"), "row 2: .*encoding="),
        ("time,x\n1,2".encode("utf-16"), "row 1: .*utf-16"),
        ("time,x\n1,2".encode("utf-16-le"), "not UTF-8 text"),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\x00\xb5U0#\xf4", "CSV UTF-8"),
    ],
)
def test_doubt_is_refused_with_its_row(read, text, message):
    with pytest.raises(NotationError, match=rf"day\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ('time,x\n1,"1,234.5"\n2,"2,000"', {}, (1234.5, 2000)),
        ('time,x\n1.5,"1,200"\n2,3', {}, (1200, 3)),
        ("time;x\n1;1.200\n2;1.234,5", {}, (1200, 1234.5)),
        ("time;x\n1;1.200\n2;1.200.000", {}, (1200, 1_200_000)),
        ("time;x\n1;1\xa0234,5\n2;12 000", {}, (1234.5, 12_000)),
        ("time;x\n1;1'234.5", {}, (1234.5,)),
        ("time;x\n1;1.200", {"decimal": ","}, (1200,)),
        ("time,x\n1,0:05:30\n2,25:00:00", {"unit": "minute"}, (5.5, 1500)),
        ("time,x\n1,1 days 00:00:30\n2,05:30.0", {"unit": "minute"}, (1440.5, 5.5)),
        ("time,x\n1,5:30", {"unit": "minute", "kinds": {"x": "m:ss"}}, (5.5,)),
        ("time,x\n1,5:30", {"unit": "minute", "kinds": {"x": "h:mm"}}, (330,)),
        ("time;x\n1;WAHR\n2;FALSCH", {}, (True, False)),
        ("time,x\n1,Yes\n2,n", {"kinds": {"X": "truth"}}, (True, False)),
        ("time,x\n1,cafe\u0301\n2,café", {}, ("café", "café")),
        ("time,x\n1,é".encode("cp1252"), {"encoding": "cp1252"}, ("é",)),
        ("time\tx\r\n1\té".encode("utf-16"), {"encoding": "utf-16"}, ("é",)),
    ],
)
def test_values_as_people_write_them(read, text, options, values):
    assert read(text, **options)[1] == {"x": values}


def test_a_date_in_a_column_of_its_own_counts(read):
    text = "Date,Time\n2024-03-01,8:00\n2024-03-02,9:00"
    assert read(text, unit="hour")[0] == (8, 33)


def test_units_are_never_guessed(read):
    with pytest.raises(NotationError, match=r"row 2: .*hours or in minutes"):
        read("time,x\n8:00,5:30", unit="minute")
    with pytest.raises(NotationError, match="could be a clock time"):
        read("time,booked\n8:00,8:30:00", unit="minute", start="8:00")
    with pytest.raises(NotationError, match="in seconds, but the model counts in minutes"):
        read("Time (s),x\n60,0:05:30", unit="minute")


def test_what_we_write_is_inert_and_reads_back(read):
    words = ("=1+1", "@SUM(A1)", "-x", 'a,"b"\nc', "__import__('os').abort()")
    text = as_csv([("time", "x"), *enumerate(words)])
    assert read(text)[1] == {"x": words}
    assert "0,'=1+1" in text


def test_a_toml_spec_lends_its_unit_and_minds_only_the_columns_that_it_uses(tmp_path):
    (tmp_path / "day.csv").write_text(
        "Time,Work,Age,Insured,Note,Note\n8:00,0:10:00,31,yes,,\n8:04,0:01:00,,no,,\n"
    )
    spec = tmp_path / "day.toml"
    text = (
        "time_unit = 'minutes'\nuntil = 600\nunits.desk = 1\n[source.job]\narrivals = 'day.csv'\n"
    )
    spec.write_text(text + "then = { use = 'desk', time = 'work' }")
    assert vd.run(spec, engine="reference").measures["desk.wait"].max == 6
    spec.write_text(text + "then = { use = 'desk', time = 'age' }")
    with pytest.raises(vd.ModelError, match="row 3: `Age` is blank"):
        vd.load(spec)


@pytest.mark.parametrize("cell", ["-3", "3 min", "", "inf"])
def test_a_time_of_service_that_is_none_is_refused_with_its_row(tmp_path, cell):
    (tmp_path / "day.csv").write_text(f"time,work\n1,{cell}\n")
    (tmp_path / "day.toml").write_text("[source.job]\narrivals = 'day.csv'\nthen.delay = 'work'")
    with pytest.raises(vd.ModelError, match=r"day\.csv, row 2: .*length of time"):
        vd.load(tmp_path / "day.toml")


def test_dates_saved_as_numbers_of_days_are_refused(read):
    with pytest.raises(NotationError, match="unit= is for clock times and dates"):
        read("time\n45352.354", unit="minute")


def test_a_long_file_gives_lindleys_waits_in_native_code(tmp_path):
    rows = [(n + n * 7 % 4 / 4, n * 5 % 8 / 4, "ab"[n % 3 == 0]) for n in range(1000)]
    free, waits = 0, []
    for time, work, kind in rows:
        waits.append(max(0, free - time))
        free = time + waits[-1] + (work if kind == "a" else 0.5)
    lines = [",".join(map(str, row)) for row in reversed(rows)]
    (tmp_path / "day.csv").write_text("\n".join(["time,work,kind", *lines]))
    (tmp_path / "day.toml").write_text(
        "until = 2000\nunits.desk = 1\n[source.job]\narrivals = 'day.csv'\n"
        """then = { use = "desk", time = "work if kind == 'a' else 0.5" }"""
    )
    day = read_arrivals(tmp_path / "day.csv")
    jobs = Source("job", times=day.times, attributes=day.attributes)
    twin = Flow(jobs.then(Pool("desk").use(lambda e, w: e.work if e.kind == "a" else 0.5)))
    found = vd.run(tmp_path / "day.toml", engine="native").measures
    assert found == vd.run(twin, until=2000, engine="reference").measures
    wait = found["desk.wait"]
    assert (wait.count, wait.mean, wait.max) == pytest.approx((1000, sum(waits) / 1000, max(waits)))


def test_a_file_is_read_again_only_when_it_or_an_option_changes(tmp_path):
    (path := tmp_path / "day.csv").write_text("time,size\n1,5\n2,6\n")
    first, stamp = read_arrivals(path), path.stat()
    assert read_arrivals(path).times is first.times
    assert read_arrivals(path, kinds={"size": "text"}).attributes["size"].values == ("5", "6")
    path.write_text("time,size\n1,5\n3,7\n")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert read_arrivals(path).times == (1, 3)
