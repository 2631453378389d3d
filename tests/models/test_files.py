import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import KINDS, sticky_hmm, weather, with_gaps

import chalkwork as cw
from chalkwork.io.model_file import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"


def reopened(model, folder):
    model.save(folder / "model.cw")
    return cw.load(folder / "model.cw")


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


@pytest.mark.parametrize("kind", [cw.Mixture, cw.HMM])
@pytest.mark.parametrize(("family", "covariance"), KINDS)
def test_a_round_trip_is_exact(tmp_path, kind, family, covariance):
    X = pd.DataFrame(with_gaps(sticky_hmm(family).sample(150, rng=0).X), columns=["高", "b c", "<d>"])
    model = kind(family=family, covariance=covariance, random_state=3).fit(X)
    twin = reopened(model, tmp_path)
    assert (twin.to_dict(), twin.get_params()) == (model.to_dict(), model.get_params())
    assert twin.log_likelihood(X) == model.log_likelihood(X)
    assert str(twin.explain(X)) == str(model.explain(X))


def test_k_means_and_named_states_round_trip(tmp_path):
    X = sticky_hmm("gaussian").sample(50, rng=0).X
    model = cw.KMeans(3, random_state=np.random.default_rng(0)).fit(X)
    twin = reopened(model, tmp_path)
    assert twin.to_dict() == model.to_dict() and twin.labels_.tolist() == model.labels_.tolist()
    seen, twin = ["walk", "shop", "clean"], reopened(weather(), tmp_path)
    assert twin.predict(seen).tolist() == ["Sunny", "Rainy", "Rainy"]
    assert twin.fit(seen * 9).to_dict() == weather().fit(seen * 9).to_dict()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_still_opens(version):
    """These files were written by the release that introduced each version. Never write them again."""
    nile = cw.examples.load("nile")
    assert cw.load(STORED / f"v{version}-hmm.cw").log_likelihood(nile) == pytest.approx(-629.804, abs=1e-3)
    assert cw.load(STORED / f"v{version}-weather.cw").to_dict() == weather().to_dict()
    penguins = cw.examples.load("penguins")
    mixture, kmeans = (cw.load(STORED / f"v{version}-{name}.cw") for name in ("mixture", "kmeans"))
    assert mixture.log_likelihood(penguins) == pytest.approx(mixture.log_likelihood_)
    gentoo = penguins.loc[penguins.species == "Gentoo", mixture.columns_].mean()
    assert mixture.components_[0].mean == pytest.approx(gentoo, abs=0.05)
    assert kmeans.predict(penguins).tolist() == kmeans.labels_.tolist()
    assert mixture.explain(penguins).check() > 0 and kmeans.explain(penguins).check() > 0


def test_a_cut_or_altered_file_is_refused_or_unharmed(tmp_path):
    path = tmp_path / "model.cw"
    weather().save(path)
    whole = path.read_bytes()
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(cw.InputError, match="cut off"):
            cw.load(path)
    for place in range(0, len(whole), 11):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            assert cw.load(path).to_dict() == weather().to_dict()
        except cw.InputError:
            continue


@pytest.mark.parametrize(
    "content", [b"a,b\n1,2\n", pickle.dumps({"model": "HMM"}), b"PK\x05\x06" + bytes(18)]
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "model.cw").write_bytes(content)
    with pytest.raises(cw.InputError, match="not a chalkwork model"):
        cw.load(tmp_path / "model.cw")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": FORMAT_VERSION + 1}, "newer format"),
        ({"model": "Oracle"}, "does not know"),
        ({"k": 3}, "damaged"),
        ({"n_columns": 2}, "damaged"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(tmp_path, change, message):
    weather().save(tmp_path / "model.cw")
    rewritten(tmp_path / "model.cw", "chalkwork.json", lambda header: json.dumps(json.loads(header) | change))
    with pytest.raises(cw.InputError, match=message):
        cw.load(tmp_path / "model.cw")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.cw"
    path.write_text("precious")

    def full_disk(*_arguments, **_keywords):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(cw.InputError, match="No space"):
        weather().save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
