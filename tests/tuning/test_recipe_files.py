import pytest

from tailfan import InputError
from tailfan.recipes.catalogue import NAMES, named
from tailfan.recipes.plain import read_recipe, to_toml
from tailfan.tuning import space


def written(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return folder / "mine.toml"


@pytest.mark.parametrize("name", NAMES)
def test_a_model_and_the_corners_of_its_search_are_read_back(name, tmp_path):
    recipe = named(name)
    searched = space.settings(recipe)
    assert len({one.label for one in searched}) == len(searched)
    assert bool(searched) == (name not in ("garch", "nmp", "paper-gp"))
    for power in (0, -1, 1):
        varied = space.varied(recipe, {one: one.at(one.reach**power) for one in searched})
        assert (varied == recipe) == (power == 0 or not searched)
        assert read_recipe(written(tmp_path, to_toml(varied))) == varied


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trees = 80", 'trees = "80"', "trees of BoostedTrees must be a whole number, but is '80'"),
        ("trees = 80", "trees = 80.5", "must be a whole number, but is 80.5"),
        ("trees = 80", "trees = true", "must be a whole number"),
        ("trees = 80", "trees = 0", "trees of BoostedTrees must be from 1 to 10,000, but is 0"),
        ("trees = 80", "trees = 1000000000000", "must be from 1 to 10,000"),
        ("trees = 80", "tres = 80", "BoostedTrees has no setting 'tres'; it has trees, depth"),
        ("rate = 0.07", "rate = nan", "rate of BoostedTrees must be from"),
        ("leaf = 100", "leaf = -3", "leaf of BoostedTrees must be above 0"),
        ("pooled = true", 'pooled = "false"', "must be true or false"),
        ("weight = 1.0", "weight = [1, 2]", r"a number or a list of 3 with each item a number, but is \[1, 2\]"),
        ("weight = 1.0", "weight = [1, 0, 2]", "weights must not all be 0"),
        ("validation = 0.0", "validation = 25", "must be from 0 to 0.9"),
        ('"BoostedTrees"', '"BoostedTree"', r"did you mean BoostedTrees\?"),
        ('"BoostedTrees"', '"Model"', "family of kinds"),
        ('"ScaledReturn"', '"Volatility"', "target of Member must be a table of a Target kind, but is Volatility"),
        ('kind = "Calibration"', "", "every table needs a kind"),
        ('name = "xgboost"', "", "Recipe needs the setting name"),
        ('name = "xgboost"', 'name = "x"\ntuned_until = "2015-02-30"', "tuned_until must be a date"),
        ("trees = 80", "trees = ", "not a recipe"),
    ],
)
def test_a_slip_is_named(old, new, message, tmp_path):
    text = to_toml(named("xgboost"))
    assert old in text
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        read_recipe(written(tmp_path, text.replace(old, new)))


def test_a_whole_number_serves_as_a_number_and_is_still_searched_finely(tmp_path):
    recipe = read_recipe(written(tmp_path, to_toml(named("forest")).replace("columns = 0.2", "columns = 1")))
    assert [one.at(0.5) for one in space.settings(recipe) if one.label == "Forest.columns"] == [0.5]
