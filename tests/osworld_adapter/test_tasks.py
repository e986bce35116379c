import json
import os

import pytest

from alpha import Config, InputError
from alpha.runs.tasks import gather_tasks, require_runnable
from osworld_adapter.sandbox import requirements
from osworld_adapter.sandbox.backend import SandboxBackend
from tests.osworld_adapter.tasks import command, prints, task

BACKEND = SandboxBackend(Config())


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return file


def load(*sources):
    specs = gather_tasks(sources, BACKEND, Config())
    require_runnable(specs, BACKEND)
    return [(spec.task.domain, spec.task.id) for spec in specs]


def test_files_folders_indexes_and_suites_give_each_task_once(tmp_path):
    first = write(tmp_path / "examples/os/a.json", task(id="a"))
    write(tmp_path / "examples/gimp/b.json", task(id="b"))
    write(tmp_path / "examples/os/._a.json", b"\x00\x05")
    write(tmp_path / "examples/os/c.JSON", task(id="c"))
    index = write(tmp_path / "test_all.json", {"os": ["a"], "gimp": ["b"]})
    assert load(index) == [("os", "a"), ("gimp", "b")]
    assert [id for _, id in load(first, tmp_path, "starter:tab-size")] == ["a", "b", "c", "tab-size"]


def test_a_linked_file_has_the_domain_of_the_links_folder(tmp_path):
    (tmp_path / "chrome").mkdir()
    (tmp_path / "chrome/a.json").symlink_to(write(tmp_path / "blobs/0f3a", task(id="a")))
    assert load(tmp_path / "chrome") == [("chrome", "a")]


def test_a_linked_folder_is_read_under_the_links_name_and_a_loop_is_not(tmp_path):
    write(tmp_path / "store/v2/b.json", task(id="b"))
    write(tmp_path / "set/examples/os/a.json", task(id="a"))
    (tmp_path / "set/examples/gimp").symlink_to(tmp_path / "store/v2")
    (tmp_path / "set/examples/os/up").symlink_to(tmp_path)
    (tmp_path / "store/v2/back").symlink_to(tmp_path / "set/examples")
    index = write(tmp_path / "set/test_all.json", {"_comment": "Mine.", "gimp": ["b"], "os": ["a"]})
    assert load(tmp_path / "set") == load(index) == [("gimp", "b"), ("os", "a")]


def test_a_broken_link_in_a_folder_is_named(tmp_path):
    write(tmp_path / "os/a.json", task())
    (tmp_path / "gimp").symlink_to("unmounted")
    with pytest.raises(InputError, match=r"Cannot read .*gimp: No such file"):
        load(tmp_path)


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any folder")
def test_an_unreadable_subfolder_is_named(tmp_path):
    write(tmp_path / "os/a.json", task())
    (tmp_path / "gimp").mkdir(mode=0)
    with pytest.raises(InputError, match=r"Cannot read .*gimp: Permission denied"):
        load(tmp_path)


@pytest.mark.parametrize("content", [{"os": ["a", "absent"]}, {"config": [], "related_apps": ["absent"]}])
def test_a_file_in_a_folder_is_not_passed_over_unless_it_only_lists_the_others(tmp_path, content):
    write(tmp_path / "os/a.json", task(id="a"))
    write(tmp_path / "os/b.json", content)
    with pytest.raises(InputError, match=r"b\.json is no task.* lists 'absent'"):
        load(tmp_path)


def test_a_web_task_is_told_which_environment_it_needs(tmp_path):
    with pytest.raises(InputError, match="Give --env browser"):
        load(write(tmp_path / "a.json", {"instruction": "Go.", "url": "a.html", "expect": {"text": "a"}}))


def test_a_task_cannot_be_in_two_domains(tmp_path):
    for domain in ("os", "gimp"):
        write(tmp_path / f"examples/{domain}/t.json", task())
    with pytest.raises(InputError, match="'t' is in two domains"):
        load(write(tmp_path / "index.json", {"os": ["t"], "gimp": ["t"]}))


def test_a_file_from_a_windows_editor_is_the_same_task(tmp_path):
    text = json.dumps(task(instruction="Żółw"), indent=2, ensure_ascii=False)
    clean = write(tmp_path / "a.json", text.encode())
    saved = write(tmp_path / "b.json", text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert BACKEND.load(saved)[0].task == BACKEND.load(clean)[0].task


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"id": "a",}', "line 1 column"),
        (b'{"os": ["a"], "gimp": [], "os": ["b"]}', "the key 'os' more than once"),
        (b'{"evaluator": {"func": "a", "func": "b"}}', "the key 'func' more than once"),
        ({"os": [], "gimp": "b"}, "'gimp' is not a list of ids"),
        ([], "one JSON object"),
        ({"id": "a", "evaluator": {"func": "infeasible"}}, "instruction: Field required"),
        (task(instruction=" "), "instruction: String should have at least 1"),
        (task(command("echo \ud83d")), "unicode"),
        (task({"type": "sleep", "parameters": {}}), "seconds: Field required"),
        (task({"type": "execute", "parameters": {"command": "echo 'a"}}), "No closing quotation"),
        (task(evaluator={"func": "exact_match"}), "needs one result and one expected"),
        (task(evaluator=prints("true", None)), "need `expected`"),
        (task({"type": "download", "parameters": {}}), "only --env osworld has the set-up step 'download'"),
        (task(evaluator={"func": "compare_table"}), "only --env osworld has the metric 'compare_table'"),
        (task({"type": "launch", "parameters": {"command": ["nonesuch"]}}), "'nonesuch' is not installed"),
        (task(command("echo password | sudo -S true")), "has no sudo"),
        (task(proxy=True), "has no network"),
        ({"os": ["absent"]}, "Cannot read .*absent.json"),
    ],
)
def test_a_broken_or_unsupported_task_is_named_before_a_run(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path / "task.json", content))


def test_a_task_cannot_be_won_by_giving_up_where_its_application_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(requirements, "has_program", lambda name: False)
    assert load(write(tmp_path / "a.json", task(related_apps=["os", "my editor"])))
    with pytest.raises(InputError, match="'code' is not installed"):
        load(write(tmp_path / "b.json", task(related_apps=["vs_code"])))


def test_two_different_tasks_cannot_share_an_id(tmp_path):
    with pytest.raises(InputError, match="both have the id 't'"):
        load(write(tmp_path / "a.json", task()), write(tmp_path / "b.json", task(command("true"))))


@pytest.mark.parametrize(
    ("source", "message"),
    [("stater", "not a file, a folder or a suite"), ("starter:word-warp", "Did you mean 'word-wrap'")],
)
def test_an_unknown_source_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_a_missing_system_program_is_named_with_its_remedy(tmp_path, monkeypatch):
    packages = write(tmp_path / "packages.txt", b"dash /bin/sh\nxvfb /usr/bin/no-such-Xvfb\n")
    monkeypatch.setattr(requirements, "PACKAGE_LIST", packages)
    with pytest.raises(InputError, match=r"sudo apt-get install xvfb$"):
        load("starter")


def test_osworlds_own_tasks_load_and_those_beyond_the_sandbox_say_why(osworld):
    specs = gather_tasks([osworld / "test_all.json"], BACKEND, Config())
    obstacles = [BACKEND.obstacles(spec) for spec in specs]
    assert len(specs) == 369
    assert [] in obstacles
    assert any("the set-up step 'download'" in str(each) for each in obstacles)
