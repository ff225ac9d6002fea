"""Runs a script on the worker."""

import re
import shlex
import signal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SkipValidation

from jobyard.steps.context import Context
from jobyard.steps.contract import Fixed, Inputs, Multiline, Outputs, Syntax, step
from jobyard.steps.errors import StepError
from jobyard.steps.fields import as_list
from jobyard.steps.language.kinds import quoted
from jobyard.steps.language.paths import FilePath, host_path
from jobyard.steps.language.shell.compiling import DEFAULT_INTERPRETER, compile_script, shell_of
from jobyard.steps.language.shell.references import NEVER_SET, PREFIX, Script, for_environment
from jobyard.steps.processes import marker
from jobyard.steps.processes.account import find_account
from jobyard.steps.processes.command import RUN_ID_VARIABLE, Command, Ended, run_command
from jobyard.steps.processes.launch import script_arguments, starting_directory
from jobyard.steps.values import to_text

_OWN_VARIABLES = (RUN_ID_VARIABLE, marker.VARIABLE, PREFIX, NEVER_SET)


def _check_interpreter(text: str) -> str:
    if not shlex.split(text) or "\0" in text:
        raise ValueError(f"Name a program and its options, such as {DEFAULT_INTERPRETER}.")
    return text


def _check_environment(variables: dict[str, str]) -> dict[str, str]:
    for name, text in variables.items():
        if not re.fullmatch(r"[A-Za-z_]\w{0,199}", name, re.ASCII):
            raise ValueError(f"{quoted(name)} is not a name. Use letters, digits and _, with no digit first.")
        if name.startswith(_OWN_VARIABLES):
            raise ValueError(f"Jobyard sets {name} itself.")
        try:
            for_environment(text)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return variables


Text = Annotated[str, BeforeValidator(to_text)]
ExitCodes = Annotated[list[Annotated[int, Field(ge=0, le=255)]], BeforeValidator(as_list)]


class ShellInputs(Inputs):
    command: Annotated[str, Field(min_length=1), Multiline("shell"), Syntax(compile_script, deferred=True)]
    """The script. A value put into it is always one word, and never code."""
    interpreter: Annotated[str, AfterValidator(_check_interpreter), Fixed()] = DEFAULT_INTERPRETER
    """The program that runs the script, with its options, such as `/bin/bash -eo pipefail`."""
    directory: FilePath = ""
    """Where the script starts. If empty, in the OS user's home."""
    environment: Annotated[dict[str, Text], AfterValidator(_check_environment)] = Field(default_factory=dict)
    """Environment variables for the script."""
    stdin: Annotated[str, Multiline()] = ""
    """Text for the script's standard input. Large values go here."""
    substitute: Annotated[bool, Fixed()] = True
    """Whether macros in the script are filled in. If not, it runs exactly as written."""
    success_codes: ExitCodes = Field(default=[0])
    """The exit codes that mean success."""
    warning_codes: ExitCodes = Field(default=[])
    """The exit codes that end the step with a warning."""


class ShellOutputs(Outputs):
    exit_code: int
    """The script's exit code, or 128 plus the number of the signal that ended it."""
    stdout: SkipValidation[str]
    """Its standard output, less trailing newlines."""
    stderr: SkipValidation[str]
    """Its standard error, less trailing newlines."""


@step("shell", title="Shell command", category="Commands", icon="terminal-2", needs_host=True)
def shell(inputs: ShellInputs, context: Context) -> ShellOutputs:
    """Runs a script on the worker. Its output goes to the log as it is printed."""
    script: Script = context.render("command")
    account = find_account(context.host.run_as)
    # Here ~ is the home of whoever runs the script, who need not be the worker's user.
    written = re.sub(r"^~(?=/|$)", lambda _: str(account.home), inputs.directory)
    wanted = host_path(written, context.host) if written else None
    directory = starting_directory(wanted, account)
    environment = {name: text.encode() for name, text in inputs.environment.items()} | script.values
    with script_arguments(script.text.encode(), account, is_shell=bool(shell_of(inputs.interpreter))) as rest:
        arguments = [*shlex.split(inputs.interpreter), *rest]
        ended = run_command(
            Command(arguments, account, directory, environment, inputs.stdin.encode()), context
        )
    outputs = ShellOutputs.model_construct(
        exit_code=ended.status if ended.status >= 0 else 128 - ended.status,
        stdout=ended.stdout.value(),  # type: ignore[arg-type]  # any field of a result may be a CutOff
        stderr=ended.stderr.value(),  # type: ignore[arg-type]
    )
    if outputs.exit_code in inputs.warning_codes:
        context.warn(_describe(ended))
    elif outputs.exit_code not in inputs.success_codes:
        raise StepError(_describe(ended), result=outputs)
    return outputs


def _describe(ended: Ended) -> str:
    if ended.status >= 0:
        how = f"The command exited with code {ended.status}"
    else:
        names = {number.value: number.name for number in signal.Signals}
        how = f"The command was ended by signal {names.get(-ended.status, -ended.status)}"
    line = ended.stderr.last_line()
    return f"{how}: {line}" if line.strip() else f"{how}."
