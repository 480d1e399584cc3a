import subprocess
import sys
from pathlib import Path

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "use_after_free",
]


def test_generated_requests_get_only_documented_answers(api, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", str(api.base_url.join("/openapi.json"))]
    options = [
        "--checks",
        ",".join(CHECKS),
        "--max-examples",
        "25",
        "--generation-deterministic",
        "--no-color",
    ]
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-5000:]
