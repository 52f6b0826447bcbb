import datetime
import shutil

import openpyxl
import pytest

from emolet.config.corpus import CorpusSettings
from emolet.corpora.listing import list_recordings, local_root
from emolet.corpora.readers import sheets
from emolet.corpora.readers import table as table_reader
from emolet.errors import InputError

CLEAN = "file,label,speaker,start,end\ncalls/a.wav,müde,03,0.5,1.25\ncalls/b.wav,None,3,62,63.5\n"
MEANT = [("a", "calls/a.wav", "müde", "03", 0.5, 1.25), ("b", "calls/b.wav", "None", "3", 62, 63.5)]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture(autouse=True)
def _calls(record):
    record("calls/a.wav")
    record("calls/b.wav")


def listed(settings):
    return list_recordings(settings, local_root(settings))


def understood(settings):
    listing = listed(settings)
    assert listing.errors == []
    return [
        (r.clip_id, r.file.relative_to(local_root(settings)).as_posix(), r.label, r.speaker, r.start, r.end)
        for r in listing.recordings
    ]


def workbook(path, **tables):
    book = openpyxl.Workbook()
    for title, rows in tables.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace("0.5", "0,5").replace("1.25", "1,250").replace("3.5", "3,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "quotes": "\n".join('"' + line.replace(";", '";"') + '"' for line in SEMICOLONS.split()),
    "stray spaces": CLEAN.replace(",", " ,\u00a0"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": 'sep=;\n"Calls", March\n\n' + SEMICOLONS,
    "other headers": CLEAN.replace(
        "file,label,speaker,start,end", "File Name,EMOTION,speaker_id,Start (s),End"
    ),
    "other columns": CLEAN.replace("\n", ",notes,\n"),
    "joined tables": CLEAN.replace("calls/b", "file,label,speaker,start,end\ncalls/b"),
    "accents of macOS": CLEAN.replace("ü", "u\u0308"),
    "clock times": CLEAN.replace("62,63.5", "1:02,0:01:03.5"),
    "backslashes": CLEAN.replace("calls/", ".\\calls\\"),
    "drive letter": CLEAN.replace("calls/", "C:\\Users\\Ann\\calls\\"),
    "moved folder": CLEAN.replace("calls/", "/no/longer/here/calls/"),
    "letter case of paths": CLEAN.replace("calls/", "Calls/").replace(".wav", ".WAV"),
    "no suffixes": CLEAN.replace(".wav", ""),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_means_the_same(table, how):
    assert understood(table(SAVED[how])) == MEANT


def test_another_encoding_is_named_not_guessed(table):
    with pytest.raises(InputError, match=r"not utf-8 text.*--encoding"):
        listed(table(CLEAN.encode("cp1252")))
    assert understood(table(CLEAN.encode("cp1252"), encoding="cp1252")) == MEANT
    assert understood(table(CLEAN.encode("utf-16"), encoding="utf-16")) == MEANT


def test_columns_can_be_mapped_and_ignored(table):
    text = CLEAN.replace("file,label", "Datei,Gefühl")
    columns = {"file": "datei", "label": "Gefühl", "speaker": ""}
    assert understood(table(text, columns=columns)) == [(*row[:3], "", *row[4:]) for row in MEANT]


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    path = tmp_path / "labels.XLSX"
    rows = [
        ["Calls"],
        [],
        [None, "File", "Label", "Speaker", "Start", "End"],
        [None, "calls/a.wav", "müde", 3, 0.5, 1.25],
        [None, "calls/b.wav", "None", 3.0, datetime.time(0, 1, 2), 63.5],
    ]
    book = workbook(path, notes=[["Read me"]], labels=rows)
    book["labels"]["D4"].number_format = "00"
    book.save(path)
    settings = CorpusSettings(reader="table", manifest=path)
    assert understood(settings) == MEANT
    assert [recording.row for recording in listed(settings).recordings] == [4, 5]


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = tmp_path / "labels.xlsx"
    workbook(path, old=[["file", "label"], ["a.wav", "sad"]], new=[["file", "label"], ["a.wav", "angry"]])
    with pytest.raises(InputError, match=r"sheet 'old' and sheet 'new'.*--sheet"):
        listed(CorpusSettings(reader="table", manifest=path))
    assert listed(CorpusSettings(reader="table", manifest=path, sheet="new")).recordings[0].label == "angry"


@pytest.mark.parametrize(
    ("name", "message"), [("a.xlsx", "cannot be read as a table"), ("a.xls", "save it as")]
)
def test_other_files_are_no_workbooks(tmp_path, name, message):
    shutil.copy(tmp_path / "calls/a.wav", tmp_path / name)
    with pytest.raises(InputError, match=message):
        listed(CorpusSettings(reader="table", manifest=tmp_path / name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("file,label\n", "no rows"),
        ("file;Gefühl\na.wav;sad", "no column 'label'.*'file, Gefühl'"),
        ("file,label,Label\na.wav,sad,angry", "could each be the label"),
        ("file,label,start_sample,end_sample\na.wav,sad,0,900", "'start_sample' is not in seconds"),
        ("file,label,start_ms,duration\na.wav,sad,0,900", "only one of .* milliseconds"),
        ("file,label,offset,size\na.wav,sad,1,2", "none as the end"),
        ('file,label,notes\na.wav,sad,"so\nb.wav,sad,\n', "row 2: a quotation mark"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        listed(table(text))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.wav,,s,0,1,,test", "no label"),
        ("b.wav,#N/A,s,0,1,,test", "no label"),
        ("b.wav,sad,,0,1,,test", "no speaker"),
        ("b.wav,sad,s,nan,1,,test", "'nan' is not a time"),
        ("b.wav,sad,s,-1,1,,test", "'-1' is not a time"),
        ('b.wav,sad,s,0,"1,250",,test', "fraction or thousands"),
        ("b.wav,sad,s,2,1,,test", "not after its start"),
        ("b.wav,sad,s,,1,,test", "only one of start and end"),
        ("b.wav,sad,s,0,1,agent,test", "'agent' is not a channel"),
        ("b.wav,sad,s,0,1,,tset", "'tset' is not train"),
        ("b.wav,sad,s,0,1,,test,loud", "more cells than the header"),
        ("a.wav,happy,s,0,1,,train", "same clip with label 'sad' and 'happy'"),
    ],
)
def test_a_faulty_row_is_named(table, row, message):
    (error,) = listed(
        table(f"file,label,speaker,start,end,channel,split\na.wav,sad,s,0,1,,train\n\n{row}")
    ).errors
    assert "row 4" in error
    assert message in error


def test_tables_past_the_limits_are_refused(table, monkeypatch):
    monkeypatch.setattr(table_reader, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="limit of 1 rows"):
        listed(table(CLEAN))
    settings = table(CLEAN)
    with settings.manifest.open("r+b") as sparse:
        sparse.truncate(sheets.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        listed(settings)


def test_moved_paths_keep_the_folders_that_tell_them_apart(table, record):
    record("1.wav")
    listing = listed(table("file,label\nC:\\angry\\1.wav,angry\nC:\\sad\\1.wav,sad"))
    assert [recording.file.exists() for recording in listing.recordings] == [False, False]


def test_labels_differ_only_by_more_than_case_and_spaces(table):
    labels = ["Angry", "angry ", "angray", "None", "01", "1"]
    listing = listed(table("file,label\n" + "".join(f"{n}.wav,{label}\n" for n, label in enumerate(labels))))
    assert [r.label for r in listing.recordings] == ["angry", "angry", "angray", "None", "01", "1"]


def test_labels_are_merged_and_dropped(table):
    text = "file,label\n1.wav,Excited\n2.wav,Happy\n3.wav,other\n4.wav,sad"
    listing = listed(table(text, merge_labels={"excited": "happy"}, drop_labels=["Other"]))
    assert [(r.clip_id, r.label) for r in listing.recordings] == [
        ("1", "happy"),
        ("2", "happy"),
        ("4", "sad"),
    ]
    assert listed(table(text, drop_labels=["othre"])).errors == [
        "drop_labels: unknown label 'othre'; did you mean 'other'?"
    ]


def test_ids_add_only_what_tells_namesakes_apart(table):
    rows = [
        "x/1.wav,,,",
        "y/1.wav,,,",
        "2.wav,,,",
        "2.mp3,,,",
        "3.wav,0,1.5,",
        "3.wav,2,3,",
        "4.wav,0,1,left",
    ]
    rows += ["4.wav,0,1,right", "5.wav,0,1,left", "5.wav,0,1,left"]
    listing = listed(table("file,start,end,channel,label\n" + "".join(f"{row},sad\n" for row in rows)))
    expected = ["2.mp3", "2.wav", "3@0-1.5", "3@2-3", "4#0", "4#1", "5", "x/1", "y/1"]
    assert [recording.clip_id for recording in listing.recordings] == expected
    assert listing.warnings == ["row 10 (5.wav) and row 11 (5.wav) list the same clip; it counts once"]
