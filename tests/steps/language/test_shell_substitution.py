import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jobyard.steps.errors import MacroError
from jobyard.steps.language.scope import Scope
from jobyard.steps.language.shell.compiling import compile_script
from tests.support.programs import require

HOSTILE = "a  b*'\"`echo no`$(echo no)${x}\\ ;#)}\n\tEND\n&"
SHOW = "show() { printf '[%s]' \"$@\"; }\n"

# `@` is the macro, and in the expected output the value.
CONTEXTS = [
    ("show @", "[@]"),
    ("show a@b@ c", "[a@b@][c]"),
    ("show 'a @ b'", "[a @ b]"),
    ('show "a @ b"', "[a @ b]"),
    ("show \"it's @\" '\"'@", "[it's @][\"@]"),
    ('v=@; show "$v"', "[@]"),
    ('show "$(show @ "@" \'@\')"', "[[@][@][@]]"),
    ('show "$(show "$(show @)")" @', "[[[@]]][@]"),
    ('v=`show @ "@" \'@\'`; show "$v"', "[[@][@][@]]"),
    ('show "`show @ \\"@\\" \'@\'`"', "[[@][@][@]]"),
    ('v=`w=\\`show @\\`; show "$w" \\\\@`; show "$v"', "[[[@]][@]]"),
    ("show ${OTHER:-a@} ${OTHER:-'a@'} ${OTHER:-\"a@\"}", "[a@][a@][a@]"),
    ('show "${OTHER:-@}" "${OTHER:-\'@\'}" "${OTHER:-"@"}"', "[@]['@'][@]"),
    ('show "${OTHER:-${MORE:-@}}"', "[@]"),
    ('v=@z; show "${v#@}" ${v#@} "${v#\'@\'}"', "[z][z][z]"),
    ("cat <<END\n<@> '@' \"@\" # @\nEND\nshow @", "<@> '@' \"@\" # @\n[@]"),
    ("cat <<-END\n\t<@>$(show @)${OTHER:-@}\n\tEND\nshow @", "<@>[@]@\n[@]"),
    ("cat <<'END'\n$HOME `x` \\\n\\@ $(it's\nEND\nshow @", "$HOME `x` \\\n\\@ $(it's\n[@]"),
    ("cat <<A; cat <<\\B; show @\n1@\nA\n2@$a\nB\nshow '@'", "1@\n2@$a\n[@][@]"),
    ("cat <<END\na\\\nEND\n'@'\nEND", "aEND\n'@'\n"),
    ('show "$(cat <<END\n@.\nEND\n)"', "[@.]"),
    ("case x@ in x) show no;; x@) show @;; esac; case @ in @) show yes;; esac", None),
    ('show "$(case a in b) ;; (c|d) ;; a) show @;; esac)" @', "[[@]][@]"),
    ("show \"$(if :; then case a\nin a) show '@'\nesac; fi)@\"", "[[@]@]"),
    ('show "$(show case a in a)@"', "[[case][a][in][a]@]"),
    ("# it's @\nshow @ # don't \"\nshow a#'@' $#'@'", "[@][a#@][0@]"),
    ('show "$(# it\'s )\nshow @)"', "[[@]]"),
    ("show \\@ \"\\@\" '\\@' \\\\@ \\'@", "[@][\\@][\\@][\\@]['@]"),
    ('show "\\$@" \\\n@', "[$@][@]"),
    ("f() { (show @); }; f; show $((1 << 2))@", "[@][4@]"),
]
BASH_CONTEXTS = [
    ("show $'a\\t\\'@\\t\\@' @", "[a\t'@\t\\@][@]"),
    ('a=(x @ [5]=@); show "${a[1]}" "${a[5]}"', "[@][@]"),
    ("cat <<< @; cat <(show @)", "@\n[@]"),
    ("[[ x@ == x@ && ( x@ =~ ^x@$ ) ]] && show @", "[@]"),
    ('v=a; show "${v/a/@}"', "[@]"),
    ('function f { local v=@; show "$v"; }; f; for ((i=0; i<1; i++)); do show @; done', "[@][@]"),
]


def render(script, shell="sh", **variables):
    return compile_script(script, {"interpreter": shell}).render(Scope(variables))


def output(script, shell="dash", **variables):
    rendered = render(SHOW + script, shell, **variables)
    environment = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **rendered.values}
    ended = subprocess.run([require(shell), "-ec", rendered.text], env=environment, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
    return ended.stdout.decode()


def check_arrives(contexts, shell, macro, text):
    script = "\nprintf '\\0'\n".join(source.replace("@", macro) for source, _ in contexts)
    for (source, expected), found in zip(contexts, output(script, shell, x=text).split("\0"), strict=True):
        expected = expected or ("[@][yes]" if text else "[no][yes]")
        assert found == expected.replace("@", text), source


@pytest.mark.parametrize("macro", ["%{x}", "${x}"])
@pytest.mark.parametrize("shell", ["dash", "bash"])
@settings(max_examples=25)
@example(HOSTILE)
@example("")
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0"))
    | st.lists(st.sampled_from([*" \t\n'\"`\\$(){}[]*?;&|<>#~!-a", "END", "$(id)", "%{x}"])).map("".join)
)
def test_any_text_arrives_unchanged_in_every_context(shell, macro, text):
    check_arrives(CONTEXTS + (BASH_CONTEXTS if shell == "bash" else []), shell, macro, text)


def test_a_value_in_a_pattern_matches_only_itself():
    assert output("case abc in %{x}) show glob;; *) show literal;; esac", x="a*") == "[literal]"


def test_a_dollar_sign_before_a_macro_stays():
    assert output('show "$%{x}" $%{x}', "bash", x="5 0") == "[$5 0][$5 0]"


def test_values_are_not_in_the_script_and_lists_are_json():
    assert "hunter2" not in render("echo %{x} '${x}'", x="hunter2").text
    assert output("show %{x} %{n}", x=[1, "a b"], n=None) == '[[1, "a b"]][]'


ARITHMETIC = [
    "echo $((1 + (%{x})))",
    'echo "$(( ${x} ))"',
    "cat <<END\n$((%{x}))\nEND",
    "((n = %{x}))",
    "for ((i = 0; i < %{x}; i++)); do :; done",
    "echo $[%{x}]",
    "a=(1); echo ${a[%{x}]}",
    "a[1 + %{x}]=1",
    "a=([%{x}]=1)",
    "v=abc; echo ${v:%{x}:1}",
    "[[ %{x} -eq 3 ]]",
    '[[ a && 9 -gt "%{x}" ]]',
    "let n=%{x}",
    "RANDOM=%{x}",
    "declare -i n=%{x}",
    "declare -i n; n=%{x}",
    'n="%{x}"; echo $((n + 1))',
    "unset 'a[%{x}]'",
    "echo $(( ${x:-0} + ${OTHER:-%{x}} ))",
    "exec 3>&1; echo >&%{x}",
]


@pytest.mark.parametrize("script", ARITHMETIC)
def test_arithmetic_takes_only_integers(script):
    output(script, "bash", x=3)
    with pytest.raises(MacroError, match="integer"):
        render(script, "bash", x="a[$(id)]")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_an_integer_keeps_its_meaning(shell):
    assert output("show $((5-%{a})) $((%{b} + 1))", shell, a=-3, b="010") == "[8][11]"


def test_a_command_inside_arithmetic_takes_any_text():
    assert output("show $(( $(printf %s %{x} | wc -c) + 1 ))", x="a b") == "[4]"


@pytest.mark.parametrize(
    "script", ["unset %{x}", "read -r %{x}", "export %{x}=1", "printf -v %{x} a", "[[ -v %{x} ]]"]
)
def test_a_value_that_names_a_variable_must_be_a_name(script):
    render(script, "bash", x="total")
    with pytest.raises(MacroError, match="letters, digits"):
        render(script, "bash", x="a[$(id)]")


@pytest.mark.parametrize(
    "script",
    [
        "read -p %{x} a < %{x}",
        "export A=%{x}",
        'eval "$(tool %{x})"',
        "sh -c 'echo \"$1\"' sh %{x}",
        "ls a[%{x}]",
    ],
)
def test_ordinary_arguments_of_those_commands_take_any_text(script):
    assert list(render(script, "bash", x="a b").values.values()) == [b"a b"]


@pytest.mark.parametrize(
    ("script", "fix"),
    [
        ('echo "%{x}', "double quote that is not closed"),
        ("echo $(echo %{x}", "not closed"),
        ("cat <<%{x}\n", "end marker"),
        ("cat <<'a b'\n%{x}\na b", "Take the quotes off"),
        ("echo $((cd /; ls) | wc) %{x}", "put a space"),
        ("echo $'%{x}'", "bash"),
        ("echo ${%{x}}", "identifier"),
        ("echo ${OTHER:=%{x}}", "double quotes"),
        ('eval "echo %{x}"', "as code"),
        ("trap 'rm %{x}' EXIT", "as code"),
        ("sudo /bin/bash -e -c 'echo %{x}'", "inner shell"),
        ("echo {1..%{x}}", "seq"),
        ("cat <<END\n${v#%{x}}\nEND", "assignment first"),
        ("declare -a list=%{x}", "name=\\(VALUE\\)"),
        ("echo '#' %{1 +}", "1 \\+"),
        pytest.param("$(" * 5000 + "%{x}", "nesting", id="deep"),
        ("echo \0", "NUL"),
    ],
)
def test_what_cannot_be_made_safe_is_refused_on_saving(script, fix):
    with pytest.raises(MacroError, match=fix):
        compile_script(script, {})


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*" \n'\"`\\$(){}[]#;&|<>=", "<<E", "E", "case a in ", "esac", "[[ ", "%{x}", "${x", "${y}"]
        )
    )
)
def test_any_script_is_compiled_or_refused_clearly(pieces):
    try:
        assert "secret" not in render("".join(pieces), "bash", x="secret").text
    except MacroError as error:
        assert str(error).endswith(".")


def test_macros_before_a_doubtful_line_still_work():
    assert render("echo %{x}\necho $((a) | b) ${HOME}", x="1").text.endswith("\necho $((a) | b) ${HOME}")


def test_a_comment_holds_no_macros():
    script = "# curl -w '%{http_code}' %{raw(x)} %{ oops\nshow ok"
    assert not compile_script(script, {}).uses.names
    assert output(script, x="\nshow no") == "[ok]"


@pytest.mark.parametrize("value", ["a\0b", "x" * 200_000], ids=["nul", "large"])
def test_a_value_that_cannot_be_an_argument_points_to_stdin(value):
    with pytest.raises(MacroError, match="stdin"):
        render("echo %{x}", x=value)


def test_names_match_in_exact_case():
    assert output("PLACE=shell; show ${PLACE} ${place}", place="job") == "[shell][job]"
    assert compile_script("echo ${PLACE} ${a:-b} $${c}", {}).uses.shell_names == {"PLACE", "a"}


def test_the_shells_own_names_must_be_set_only_where_it_expands_them():
    script = "echo ${a} \"${a}\" '${a}' \\${a} ${a:-} $${a} ${1} $a # ${a}\ncat <<'E'\n${a}\nE"
    assert render(script).text == script.replace("${a}", "${a?}", 2).replace("$${", "${")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_operators_see_a_variables_value_and_keep_it_one_word(shell):
    script = 'show ${f%.csv} "${f#a}" ${f:-\'}\'} ${f:?no} ${#f} ${f:+-o ${f}} ${e:-"c d"} x${e-no} ${f%${t}}'
    expected = "[a *][ *.csv][a *.csv][a *.csv][7][-o][a *.csv][c d][x][a *.cs]"
    assert output(script, shell, f="a *.csv", e="", t="v") == expected


@pytest.mark.parametrize("script", ["echo '${x%.csv}'", "echo ${!x}", "echo ${x@P}", "eval ${x}"])
def test_a_variable_is_refused_where_the_shell_would_misread_it(script):
    render(script, "bash")
    with pytest.raises(MacroError, match=r"\$\{x\} on line 1"):
        render(script, "bash", x="a")


def test_literal_forms():
    assert output("x=shell; show $${x} '%%{x}' '$${x}'", x="job") == "[shell][%{x}][${x}]"


def test_raw_is_code_and_is_not_read_for_macros():
    values = {"start": "show a b '${x}%{x}", "x": "c d", "end": "'"}
    assert output("%{raw(start)} %{x}%{raw(end)}", **values) == "[a][b][${x}%{x} c d]"


def test_identifier_is_only_a_plain_name():
    assert output("%{identifier(x)}=1; show $%{identifier(x)}", x="total") == "[1]"
    with pytest.raises(MacroError, match="plain name"):
        render("%{identifier(x)}=1", x="a; id")


def test_other_interpreters_take_no_macros():
    with pytest.raises(MacroError, match="environment"):
        compile_script("print('%{x}')", {"interpreter": "/usr/bin/env python3"})
    with pytest.raises(MacroError, match="environment"):
        render("log(`${x}`)", "node", x="a")
    assert render("log(`${x}`)", "node").text == "log(`${x}`)"
    assert render("echo %{x}", "/usr/bin/env bash", x="a").values


@pytest.mark.parametrize("off", [False, "false"])
def test_substitution_can_be_turned_off(off):
    script = "curl -w '%{http_code}' ${x} $${x}"
    assert compile_script(script, {"substitute": off}).render(Scope({"x": "a"})).text == script
