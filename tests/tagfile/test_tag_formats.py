"""Every format keeps the bytes of its other tags, however odd, and gets all its bytes back."""

import json
import re
import struct
import zlib

import mutagen
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raw_tags import (
    aiff,
    ape,
    atom,
    attribute,
    chunk,
    counted,
    data_atom,
    dsf,
    edit,
    flac,
    frame,
    id3,
    id3v1,
    info,
    item,
    itunes,
    mp4,
    ogg,
    ogg_packets,
    ogg_pages,
    owned_and_guessed,
    put,
    quicktime_keys,
    riff,
    sound,
    undo,
    wav,
    wma,
)
from smlentf.audio.decode import Decoder
from smlentf.core.errors import AudioError
from smlentf.core.names import tidy
from smlentf.core.tracks import FIELDS
from smlentf.tagfile.content import Mark, marks_text, read_marks
from smlentf.tagfile.file import read_tags
from smlentf.tagfile.pieces import Splice, blocks, reverse, spliced

odd = st.sampled_from(
    [
        b"",
        b"\0Spring 1987",
        b"\3Caf\xe9",
        b"\1\xff\xfea\0b",
        b"\0eng\0words",
        b"\xff\0\xff\xe0" * 80,
    ]
)
bodies = odd | st.binary(max_size=300)


def listed(make, names, values=bodies):
    """Draw raw entries from a few names, so that many of them are repeated."""
    return st.lists(st.builds(make, st.sampled_from(names), values), max_size=6)


def frames(version):
    names = "TIT2 TDRC TYER USLT WXXX APIC GEOB PRIV LINK TXXX CHAP XYZ1 tcon".split()
    flags = st.sampled_from([0, 0, 0x4000, 0x0080, 0x0008, 0x0044])
    names = ["TT2", "PIC", "ULT", "TXX", "XY1"] if version == 2 else names
    return st.lists(
        st.builds(frame, st.just(version), st.sampled_from(names), bodies, flags), max_size=6
    )


rubbish = st.sampled_from([b"", bytes(33), b"\0rubbish", b"TIT3\x7f\x7f\x7f\x7f\0\0cut"])
GAIN, OLD = item(b"REPLAYGAIN_TRACK_GAIN", b"-3 dB"), id3v1(b"\xcf\xe5")
tails = st.sampled_from([b"", OLD, ape(GAIN) + OLD, OLD + ape(GAIN)])
vorbis = listed(
    bytes.__add__, [b"TITLE=", b"artist=", b"", b"=", b"\xff=", b"METADATA_BLOCK_PICTURE="]
)
items = listed(item, [b"Title", b"TITLE", b"Lyrics", b"\xe9"]) | listed(
    lambda key, value: item(key, value, 2), [b"Cover Art (Front)", b"Genre"]
)
atoms = listed(
    atom,
    ["©nam", "covr", "trkn", "----", "©day", "free"],
    bodies | st.builds(data_atom, bodies, st.sampled_from([0, 1, 2, 12, 21])),
)


@st.composite
def tagged_files(draw, kind):
    """Return a file, and the raw entries that it holds."""
    if kind.startswith("id3"):
        raw = draw(frames(version := int(kind[3])))
        data = id3(version, *raw, draw(rubbish)) + sound("mp3") + (tail := draw(tails))
        return data, raw + [each for each in (GAIN, OLD) if each in tail]
    if kind in ("wav", "aiff", "dsf"):
        raw = draw(frames(version := draw(st.sampled_from([3, 4]))))
        tag = id3(version, *raw, draw(rubbish)) if raw else b""
        if kind == "dsf":
            return dsf(tag), raw
        order = "<" if kind == "wav" else ">"
        names = [b"INAM", b"IART", b"ICRD", b"NAME", b"APPL"]
        texts = draw(listed(lambda name, body: chunk(name, body, order), names))
        inside = [chunk(b"ID3 ", tag, order)] * bool(tag)
        if kind == "aiff":
            return aiff(*inside, *texts), raw + texts
        others = draw(listed(chunk, [b"iXML", b"acid", b"JUNK"]))
        return wav(info(*texts), after=[*inside, *others]), raw + texts + others
    if kind == "flac":
        raw, others = draw(vorbis), draw(listed(lambda *pair: pair, [1, 2, 9], bodies))
        data = flac(*raw, blocks=others, has_comments=bool(raw))
        return data, [*map(counted, raw), *(body for _, body in others)]
    if kind in ("ogg", "opus", "oga"):
        raw, size = draw(vorbis), draw(st.sampled_from([255, 4096]))
        return ogg(kind, *raw, page_size=size), list(map(counted, raw))
    if kind in ("wv", "tta"):
        raw, tail = draw(items), draw(st.sampled_from([b"", id3v1()]))
        tag = ape(*raw, header=draw(st.booleans())) if raw else b""
        return sound(kind) + tag + tail, [*raw, tail]
    if kind == "m4a":
        raw = draw(atoms)
        return mp4(*[itunes(*raw)] * bool(raw), is_index_first=draw(st.booleans())), raw
    even = bodies.map(lambda body: body + body)
    raw = draw(listed(attribute, ["WM/Year", "WM/Lyrics", "é"], even))
    return wma(*raw), raw


KINDS = "id32 id33 id34 wav aiff dsf flac ogg opus oga wv tta m4a wma".split()
letters = st.text(st.characters(exclude_categories=["Cs"]), max_size=200).map(
    lambda t: tidy(f"a{t}")
)
tags = letters.filter(lambda tag: not re.search(r"/\*|;| /|\\", tag)) | st.sampled_from(
    [
        "Pop/Rock",
        "AC / DC covers",
        "=1+1",
        "$(x) `y`",
        '"{a}"',
        "音楽 🎵",
        "(Live)",
        "80s",
        "ÿà",
        "x; y",
    ]
)
guesses = st.dictionaries(
    st.sampled_from(FIELDS),
    st.lists(tags, min_size=1, max_size=3, unique_by=str.casefold),
    min_size=1,
)


def samples(path):
    return b"".join(each.to_ndarray().tobytes() for each in Decoder(path).frames())


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(st.data(), guesses)
def test_a_write_keeps_every_other_entry_and_undo_gives_the_same_bytes(
    tmp_path, kind, data, written
):
    before, entries = data.draw(tagged_files(kind))
    path = put(tmp_path / "a", before)
    heard, old = samples(path), read_tags(path)
    assert edit(path, **written) == []
    now, after = read_tags(path), path.read_bytes()
    if kind in ("ogg", "opus", "oga"):
        assert ogg_packets(after)[2:] == ogg_packets(before)[2:]
        after = ogg_packets(after)[1]
    for entry in filter(None, entries):
        assert after.count(entry) >= entries.count(entry)
    assert samples(path) == heard and now[:3] == old[:3]
    for name, own in written.items():
        assert owned_and_guessed(now.fields[name], name) == ([], own)
    undo()
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(st.data())
def test_a_damaged_file_is_written_without_loss_or_left_alone(tmp_path, kind, data):
    damaged = bytearray(data.draw(tagged_files(kind))[0])
    for at in data.draw(st.lists(st.integers(-300, 300), min_size=1, max_size=4)):
        damaged[at] = data.draw(st.sampled_from([0, 1, 127, 255]))
    path = put(tmp_path / "a", damaged[: data.draw(st.none() | st.integers(0, len(damaged)))])
    before = path.read_bytes()
    try:
        if not edit(path, mood=["calm", "sad"]):
            assert read_tags(path).fields["mood"].mark.tags == ("calm", "sad")
            undo()
    except AudioError:
        pass
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


MP3, JAZZ = sound("mp3"), b"\0Jazz; Soul"
PACKED = frame(3, "TCON", struct.pack(">I", len(JAZZ)) + zlib.compress(JAZZ), 0x80)
ESCAPED = (frame(3, "PRIV", b"\xff\xe0\xff\0") + frame(3, "TCON", JAZZ)).replace(b"\xff", b"\xff\0")
PLAIN_SIZES = frame(3, "PRIV", b"x" * 300) + frame(3, "TCON", JAZZ)
OWNERS = {
    "info.wav": wav(info(INAM="Song", IGNR="Jazz; Soul")),
    "ape.mp3": MP3 + ape(Title="Song", Genre="Jazz\0Soul"),
    "ape beside id3.mp3": id3(3, TIT2="Song") + MP3 + ape(genre="Jazz; Soul") + id3v1(),
    "second tag.mp3": id3(3, TIT2="Song") + id3(4, TCON="Jazz\0Soul") + MP3,
    "after rubbish.mp3": b"rubbish" + id3(3, TCON="Jazz; Soul") + MP3,
    "user text.mp3": id3(3, frame(3, "TXXX", b"\0Genre" + JAZZ)) + MP3,
    "numbers.mp3": id3(3, TCON="(8)(42)") + MP3,
    "repeated.mp3": id3(3, frame(3, "TCON", b"\0Soul"), TCON="Jazz") + MP3,
    "version 2.mp3": id3(2, TCO="Jazz; Soul") + MP3,
    "packed.mp3": id3(3, PACKED) + MP3,
    "unsynchronised.mp3": id3(3, ESCAPED, flags=0x80) + MP3,
    "extended.mp3": id3(3, b"\0\0\0\6" + bytes(6), frame(3, "TCON", JAZZ), flags=0x40) + MP3,
    "footer.mp3": id3(4, TCON="Jazz; Soul", flags=0x10) + MP3,
    "plain sizes.mp3": id3(4, PLAIN_SIZES, bytes(20)) + MP3,
    "id3 first.flac": id3(3, TCON="Jazz; Soul") + flac(),
    "values.flac": flac(b"genre=Jazz", b"TITLE=Song", b"Genre=Soul"),
    "keys.m4a": mp4(quicktime_keys(title="Song", genre="Jazz; Soul")),
    "old text.m4a": mp4(atom("udta", atom("©gen", b"\0\x0a\0\0Jazz; Soul"))),
    "number.m4a": mp4(itunes(atom("gnre", data_atom(b"\0\x09", 0), data_atom(b"\0\x2b", 0)))),
    "list.wma": wma(*(attribute("WM/Genre", t.encode("utf-16-le")) for t in ("Jazz", "Soul"))),
}


def said(path, name="genre"):
    return owned_and_guessed(read_tags(path).fields[name], name)[0]


@pytest.mark.parametrize("name", OWNERS)
def test_the_owners_tag_is_read_and_corrected_where_it_is(tmp_path, name):
    path = put(tmp_path / name, OWNERS[name])
    places = set(read_tags(path).fields["genre"].places)
    assert said(path) == ["Jazz", "Soul"]
    assert edit(path, no={"genre": ["jazz"]}, yes={"genre": ["Fünk 音"]}) == []
    assert (
        said(path) == ["Soul", "Fünk 音"] and set(read_tags(path).fields["genre"].places) == places
    )
    assert edit(path, mood=["calm"] + ["long name"] * 20 + ["x" * 200]) == []
    assert said(path) == ["Soul", "Fünk 音"]
    undo(), undo()
    assert path.read_bytes() == OWNERS[name]


def test_id3v1_counts_when_nothing_else_has_the_field_and_is_never_hidden(tmp_path):
    path = put(tmp_path / "a.mp3", id3(3, TIT2="Song") + MP3 + id3v1(genre=8))
    assert said(path) == ["Jazz"] and edit(path, yes={"genre": ["Soul"]}) == []
    assert mutagen.File(path)["TCON"] == "Jazz; Soul"
    assert edit(path, no={"genre": ["Jazz", "Soul"]}) == [] and said(path) == []
    assert path.read_bytes() == id3(3, TIT2="Song") + MP3 + id3v1()
    assert said(put(path, id3(3, TCON="Acid Soul") + MP3 + id3v1(genre=12))) == ["Acid Soul"]


def test_aiffs_text_chunks_are_read(tmp_path):
    texts = (
        chunk(*each, ">") for each in [(b"NAME", b"Song"), (b"AUTH", b"B"), (b"ANNO", b"a; b")]
    )
    path = put(tmp_path / "a.aiff", aiff(*texts))
    assert read_tags(path)[:3] == ("B", "", "Song") and edit(path, no={"comment": ["a"]}) == []
    assert path.read_bytes().endswith(chunk(b"ANNO", b"b", ">"))


@pytest.mark.parametrize(
    ("before", "no", "yes", "after"),
    [
        ("AC / DC covers", [], ["warmup"], "AC / DC covers; warmup"),
        ("AC / DC covers;live ;  x", ["live"], [], "AC / DC covers;  x"),
        ("AC / DC covers; live", ["ac / dc covers"], [], "live"),
        ("a / b / c", ["a", "c"], [], "b"),
        ("8A /* Peak / Vocal */ nice", ["vocal"], ["Dark"], "8A /* Peak / Dark */ nice"),
        ("8A /* Peak */ nice", ["peak", "nice"], [], "8A nice"),
    ],
)
def test_an_answer_changes_only_its_own_word(tmp_path, before, no, yes, after):
    path = put(tmp_path / "a.mp3", id3(3, frame(3, "COMM", b"\0deu\0" + before.encode())) + MP3)
    assert edit(path, no={"comment": no}, yes={"comment": yes}) == []
    assert mutagen.File(path)["COMM::deu"] == after


def test_a_correction_keeps_the_bytes_of_the_other_words(tmp_path):
    path = put(tmp_path / "a.flac", flac(b"DESCRIPTION=\xc9lectro; sad", b"genre=\xe9t\xe9"))
    assert edit(path, no={"comment": ["sad"], "genre": ["été"]}) == []
    assert path.read_bytes() == flac(b"DESCRIPTION=\xc9lectro")
    put(path, id3(3, TCON="(9)(138)Viking Metal") + MP3)
    assert edit(path, no={"genre": ["metal"]}) == []
    assert path.read_bytes() == id3(3, TCON="(138)Viking Metal") + MP3


def test_guesses_follow_a_comment_even_behind_a_blank_one_in_another_language(tmp_path):
    others = frame(3, "COMM", b"\0deu\0"), frame(3, "COMM", b"\0engiTunNORM\0 0001")
    before = id3(3, *others, frame(3, "COMM", b"\0eng\0/* Peak */ my note ")) + MP3
    path = put(tmp_path / "a.mp3", before)
    assert edit(path, comment=["calm", "peak", "sad"]) == []
    assert mutagen.File(path)["COMM::eng"] == "/* Peak */ my note ; calm; sad"
    assert owned_and_guessed(read_tags(path).fields["comment"], "comment") == (
        ["Peak"],
        ["calm", "sad"],
    )
    assert edit(path, comment=[]) == [] and path.read_bytes() == before


def test_a_classical_work_is_no_grouping_and_is_never_replaced(tmp_path):
    path = put(tmp_path / "a.mp3", id3(3, TIT1="The Planets", GRP1="Evening") + MP3)
    assert said(path, "grouping") == ["Evening"]
    put(path, id3(3, TIT1="The Planets", MVNM="Mars") + MP3)
    assert said(path, "grouping") == [] and edit(path, grouping=["loud"]) == []
    assert [mutagen.File(path)[key] for key in ("TIT1", "GRP1")] == ["The Planets", "loud"]
    for text, is_tag in [
        ("Symphony No. 5", 0),
        ("Mass in B minor", 0),
        ("Nocturnes, Op. 9", 0),
        ("No. 1 hits", 1),
        ("Top 40", 1),
        ("Pop 2000", 1),
        ("Piano trios", 1),
    ]:
        assert said(put(path, flac(f"GROUPING={text}".encode())), "grouping") == [text] * is_tag


def test_a_wav_file_from_a_pipe_is_tagged_before_its_sound(tmp_path):
    data = sound("wav")
    path = put(tmp_path / "a.wav", data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert edit(path, genre=["rock"]) == [] and path.read_bytes().endswith(data[44:])
    assert path.read_bytes().startswith(b"RIFF\xff\xff\xff\xff")


def test_a_new_chunk_keeps_the_size_of_a_wav_file_right(tmp_path):
    path = put(tmp_path / "a.wav", wav(after=[b"odd \1\0\0\0x"])[:-1] + id3v1())
    assert edit(path, mood=["calm"]) == [] and mutagen.File(path)["TXXX:MOOD"] == "calm"
    assert path.read_bytes() == riff(path.read_bytes()[12:-128]) + id3v1()


def test_ogg_comments_that_outgrow_their_pages_get_another(tmp_path):
    before = ogg("opus", b"COVER=" + b"x" * 64_900, page_size=65_025)
    path = put(tmp_path / "a.opus", before)
    assert edit(path, mood=["calm", "sad"]) == [] and mutagen.File(path)["mood"] == ["calm", "sad"]
    assert len(ogg_pages(path.read_bytes())) == len(ogg_pages(before)) + 1
    assert ogg_packets(path.read_bytes())[2:] == ogg_packets(before)[2:]
    assert len(undo().run.changes[str(path)].step.back) < 500 and path.read_bytes() == before


def test_text_that_would_come_back_as_other_text_is_not_written(tmp_path):
    path = put(tmp_path / "a.mp3", MP3)
    assert "17 back as Rock" in edit(path, genre=["17"])[0] and path.read_bytes() == MP3


def test_marks_of_both_versions_are_read_and_stay_json_by_field():
    assert read_marks('{"mood": "été; calm"}') == {"mood": Mark(("été", "calm"), "; ")}
    marks = {"genre": Mark(("a; b", "c"), ","), "mood": Mark(("calm", "sad"))}
    assert read_marks(marks_text(marks)) == marks
    assert json.loads(marks_text(marks))["mood"] == "calm; sad"
    assert all(read_marks(text) == {} for text in ("", "[1]", '{"details": 1}', "[" * 10**5))


@given(st.binary(max_size=40), st.data())
def test_pieces_agree_with_editing_the_bytes_themselves(first, data):
    def edited(old):
        cuts = sorted(data.draw(st.sets(st.integers(0, len(old)), max_size=6)))
        splices = [
            Splice(*span, [data.draw(st.binary(max_size=5))]) for span in zip(cuts[::2], cuts[1::2])
        ]
        new = bytearray(old)
        for start, end, (text,) in reversed(splices):
            new[start:end] = text
        return bytes(new), spliced([range(len(old))], splices)

    second, there = edited(first)
    assert b"".join(blocks(first, there)) == second
    assert b"".join(blocks(second, reverse(first, there))) == first


def test_a_work_stays_a_work_when_the_grouping_beside_it_is_corrected(tmp_path):
    path = put(tmp_path / "a.mp3", id3(3, TIT1="The Four Seasons", GRP1="warmup") + MP3)
    assert edit(path, no={"grouping": ["warmup"]}) == [] and said(path, "grouping") == []
    put(path, id3(3, TIT1="Symphony No. 5") + MP3)
    assert edit(path, yes={"grouping": ["dinner"]}) == [] and said(path, "grouping") == ["dinner"]
    assert mutagen.File(path)["TIT1"] == "Symphony No. 5"


def test_a_comment_that_was_copied_from_id3v1_is_the_owners_comment(tmp_path):
    path = put(tmp_path / "a.mp3", id3(3, frame(3, "COMM", b"\0XXXID3v1 Comment\0mine")) + MP3)
    assert edit(path, comment=["calm"]) == []
    assert mutagen.File(path)["COMM:ID3v1 Comment:XXX"] == "mine; calm"
