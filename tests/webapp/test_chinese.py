from tests import depot


def test_a_user_can_switch_the_pages_to_chinese(inspector):
    depot.inspected(depot.batch(), depot.camera(), reason="too_dark")
    inspector.post("/account/language/", {"language": "zh-hans"})
    home = inspector.get("/").text
    assert 'lang="zh-hans"' in home
    assert "过暗" in home
    assert "Too dark" not in home
