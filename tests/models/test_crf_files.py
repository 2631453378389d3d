import gzip
from pathlib import Path

import pytest

import chalkwork as cw
from chalkwork.models.crf import read_tagged

WORDS = [["The", "café", "opens"], ["#", "1", "wins"], ["北京", "很", "大"]]
TAGS = [["DET", "NOUN", "VERB"], ["SYM", "NUM", "VERB"], ["PROPN", "ADV", "ADJ"]]


def columns(line="{word}\t{tag}", gap="\n"):
    sentences = zip(WORDS, TAGS, strict=True)
    return gap.join(
        "".join(
            line.format(t=t, word=w, tag=g, x=g[0]) + "\n" for t, (w, g) in enumerate(zip(*s, strict=True), 1)
        )
        for s in sentences
    )


CONLLU = (
    "# text = a b\n1-2\tab"
    + "\t_" * 8
    + "\n"
    + columns("{t}\t{word}\t_\t{tag}\t{x}" + "\t_" * 5, "3.1\tgone" + "\t_" * 8 + "\n\n")
)
FILES = {
    "conllu": CONLLU.encode(),
    "gzip": gzip.compress(CONLLU.encode()),
    "conllu with spaces": CONLLU.replace("\t", "  ").encode(),
    "tabs": columns().encode(),
    "spaces": columns(" {word}  {tag} ", "\n \n\n").encode(),
    "conll-2003": ("-DOCSTART- -X- -X- O\n\n" + columns("{word} {x} I-NP {tag}")).encode(),
    "numbered": columns("{t}\t{word}\t{tag}").encode(),
    "comments": ("# sent_id = 1\n" + columns(gap="\n# the next one\n")).encode(),
    "header": ("Word\tTag\n" + columns(gap="\t\n")).encode(),
    "quoted": columns('"{word}"\t"{tag}"').encode(),
    "windows": columns().replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": columns().replace("\n", "\r").encode("utf-16"),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_reads_the_same(form, tmp_path):
    (tmp_path / "data").write_bytes(FILES[form])
    assert read_tagged(tmp_path / "data") == (WORDS, TAGS)


def test_the_target_and_the_encoding_can_be_chosen(tmp_path):
    initials = [[tag[0] for tag in tags] for tags in TAGS]
    for text, target in (CONLLU, "XPOS"), (columns("{word} {x} {tag}"), 2):
        (tmp_path / "data").write_text(text, encoding="gbk")
        assert read_tagged(tmp_path / "data", target, "gbk") == (WORDS, initials)


@pytest.mark.parametrize(
    ("name", "counts"), [("en_ewt-ud-test", (2077, 25094)), ("zh_gsdsimp-ud-dev", (500, 12663))]
)
def test_the_treebanks_have_their_published_sizes(name, counts, shared_path):
    words, _tags = read_tagged(shared_path(f"tagging/{name}.conllu.gz"))
    assert (len(words), sum(map(len, words))) == counts


@pytest.fixture
def tagger(chalkwork):
    Path("train.conllu").write_text(CONLLU, encoding="utf-8")
    chalkwork("fit crf train.conllu --save m.cw")

    def apply(text, options=""):
        Path("in.txt").write_bytes(text.encode())
        facts = chalkwork(f"apply m.cw in.txt --output out.txt --json {options}")
        return facts, Path("out.txt").read_bytes().decode()

    return apply


def test_accuracy_is_only_ever_held_out(tagger, chalkwork):
    facts = chalkwork("fit crf train.conllu --json")
    assert (facts["n_rows"], facts["columns"], facts["test_accuracy"]) == (9, ["FORM"], None)
    assert facts["log_likelihood"] == pytest.approx(cw.load("m.cw").log_likelihood(WORDS, TAGS))
    assert "%" not in chalkwork("fit crf train.conllu")
    assert "not a held-out accuracy" in chalkwork("fit crf train.conllu --test train.conllu")
    Path("test.txt").write_text("The DET\ncafé ADJ\n", encoding="utf-8")
    printed = chalkwork("fit crf train.conllu --test test.txt --explain --report page.html")
    assert "50.00% (1 of 2 tags)" in printed and "held-out" not in printed and "S′" in printed
    assert "50.00%" in Path("page.html").read_text(encoding="utf-8")


def test_conllu_is_written_back_with_nothing_lost(tagger):
    facts, written = tagger(CONLLU.replace("\tNOUN\t", "\t_\t").replace("\n", "\r\n"))
    assert facts["accuracy"] == 1 and written == CONLLU.replace("\n", "\r\n")
    facts, written = tagger(CONLLU.replace("\tNOUN\t", "\tX\t"))
    assert facts["accuracy"] == 8 / 9 and written.replace("GivenUPOS=X", "_") == CONLLU != written


@pytest.mark.parametrize(
    ("line", "tagged", "accuracy"),
    [
        ("{word} {tag} {x}", "{word} {tag} {x} {tag}", 1),
        ("{word}\t{x}", "{word}\t{x}\t{tag}", None),
        ("{word}", "{word}\t{tag}", None),
    ],
)
def test_a_column_file_gains_a_column(tagger, line, tagged, accuracy):
    facts, written = tagger(columns(line))
    assert (facts["accuracy"], written) == (accuracy, columns(tagged))


def test_plain_text_is_split_and_tagged_in_place(tagger, chalkwork):
    facts, written = tagger("The  café opens\n\n北京 很 大 \n")
    assert (
        facts["tags"] == TAGS[::2]
        and written == "The/DET  café/NOUN opens/VERB\n\n北京/PROPN 很/ADV 大/ADJ \n"
    )
    assert tagger("I don't pay $3.50...")[0]["words"] == [["I", "do", "n't", "pay", "$", "3.50", "..."]]
    assert "3.50/" in chalkwork("apply m.cw in.txt")
    Path("in.txt").write_text("北京是一座很大的城市。\n", encoding="utf-8")
    assert "put spaces" in chalkwork("apply m.cw in.txt", 2)


def test_characters_are_tagged_without_spaces(tagger, chalkwork):
    Path("ner.txt").write_text("北 B\n京 E\n大 S\n\n大 S\n北 B\n京 E\n", encoding="utf-8")
    assert chalkwork("fit crf ner.txt --save m.cw --json")["input"] == "characters"
    assert tagger("北京大\n大北京\n")[1] == "北/B 京/E 大/S\n大/S 北/B 京/E\n"
    assert "single characters" in chalkwork("apply m.cw train.conllu", 2)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (b"\n\n", "", "no sentences"),
        (b"a\nb\n", "", "has no tags"),
        (b"a X\nb\nc X\n", "", "Line 2 of bad"),
        (b"The dog runs.\nA cat ate fish.\nIt was good fish indeed.\n", "", "Line 2 of bad"),
        (b"a X\n", "--target xpos", "choose from 2"),
        ("".join(f"NOUN w{n}\n" for n in range(60)).encode(), "", "put the word first"),
        (b"a X\n", "--c2 -1", "--c2 must"),
        (b"a X\n", "--max-iter 0", "--max-iter must"),
        (CONLLU.replace("\tNOUN", "\t_").encode(), "", "Line 4 of bad: the word has no UPOS"),
        (CONLLU.replace("\tNOUN", "").encode(), "", "Line 4 of bad: CoNLL-U needs"),
        (FILES["gzip"][:-9], "", "cut off"),
        (b"a X\n\xff X\n", "--encoding utf-8", "line 2"),
    ],
)
def test_a_bad_file_is_one_line(chalkwork, content, options, words):
    Path("bad").write_bytes(content)
    assert words in chalkwork(f"fit crf bad {options}", 2)


def test_short_chinese_clauses_are_not_taken_for_words(chalkwork):
    cw.CRF().fit([["我们", "喜欢", "数学"]], [["PRON", "VERB", "NOUN"]]).save("zh.cw")
    for text in "我们喜欢数学，他们也喜欢。\n", "我们喜欢数学。\n他们也喜欢。\n":
        Path("new.txt").write_text(text, encoding="utf-8")
        assert "put spaces" in chalkwork("apply zh.cw new.txt", status=2)
    Path("new.txt").write_text("我们 喜欢 线性代数。\n", encoding="utf-8")
    assert "我们/PRON" in chalkwork("apply zh.cw new.txt")


@pytest.mark.parametrize(
    "title", ["text\tentity", "词语\t词性", '"Token"\t"POS tag"', "# by = me\nword\tclass"]
)
def test_a_title_row_is_not_a_word(title, tmp_path):
    (tmp_path / "data").write_text(f"{title}\n{columns()}", encoding="utf-8")
    assert read_tagged(tmp_path / "data") == (WORDS, TAGS)


def test_a_word_that_only_resembles_a_title_is_kept(tmp_path):
    (tmp_path / "data").write_text("text pos\nis neg\ngood pos\n")
    assert read_tagged(tmp_path / "data") == ([["text", "is", "good"]], [["pos", "neg", "pos"]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("My corpus\n\n" + columns("{word} {tag}"), "Line 1 .* a title"),
        (columns("{tag}\t{word}"), "put the word first"),
        (columns("doc1\t{word}\t{tag}"), "put the word first"),
        (columns("{word}\t{tag}\t_"), "such as “_”.* from 2 to 3"),
        (columns("{word}\t{tag}\t0.{t}"), "such as “0.3”"),
        (columns("{word}\t{tag}\t{t}"), "such as “3”"),
        ("".join(f"w{n} {'AB'[n % 2]} lemma{n}\n" for n in range(60)), "such as “lemma59”"),
    ],
)
def test_columns_in_the_wrong_place_are_refused_until_a_target_is_named(text, words, tmp_path):
    (tmp_path / "data").write_text(text, encoding="utf-8")
    with pytest.raises(cw.InputError, match=words):
        read_tagged(tmp_path / "data")
    assert read_tagged(tmp_path / "data", 2)[1][0][0] == text.split()[1]


def test_a_folder_or_a_pattern_trains_on_all_its_files_but_the_one_held_out(chalkwork):
    Path("in[1]/more").mkdir(parents=True)
    for name, kind in (
        ("a.conllu", "conllu"),
        ("more/b.txt", "tabs"),
        ("test.txt", "tabs"),
        (".notes", "tabs"),
    ):
        Path("in[1]", name).write_bytes(FILES[kind])
    fitted = chalkwork("fit crf in[1] --test in[1]/test.txt --json --output out.txt")
    assert fitted["objective"] == cw.CRF(c2=0.1).fit(WORDS * 2, TAGS * 2).objective_
    assert (fitted["n_rows"], fitted["n_sentences"]) == (18, 6)
    assert "Files: 2." in chalkwork("fit crf in*/**/*.txt")
    assert "--test" in chalkwork("fit crf in[1] --output out.txt", 2)
    assert "no sentences" in chalkwork("fit crf *.none", 2)
    Path("in[1]/README").write_text("These are some\nnotes on the files of a\ncorpus.")
    assert "README" in chalkwork("fit crf in[1]", 2)
