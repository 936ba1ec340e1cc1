"""Prints a request as Python programs do, with a form feed between prints."""

import json
import sys
from pprint import pformat

headers: dict[str, str] = json.loads(sys.argv[1])
raw: bytes = sys.argv[2].encode()
environ: dict[str, str] = {"HTTP_" + name.upper().replace("-", "_"): value for name, value in headers.items()}

print(
    f"{headers}\n{raw!r}",
    f"INFO:root:webhook {raw.decode()!r} {environ}",
    f"{headers} {json.loads(raw)}",
    pformat({"headers": headers, "body": json.loads(raw)}),
    pformat({"headers": headers, "body": raw}),
    f"{[(name.lower().encode(), value.encode()) for name, value in headers.items()]}\n{json.dumps(json.loads(raw), sort_keys=True, indent=4)}",
    json.dumps({"message": f"{headers} {raw!r}"}),
    sep="\f",
)
