"""Write a feed-forward run as an ONNX file, with its preprocessing.

dlzoo export run=RUN output=FILE.onnx

This needs: pip install "dlzoo[onnx]"
"""

from collections.abc import Sequence

import dlzoo
from dlzoo.cli import make_parser, new_file, plain_errors


@plain_errors()
def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser("export", __doc__).parse_intermixed_args(argv)

    from dlzoo.config.overrides import read_options

    options = read_options(arguments.settings, ["run", "output"], [])
    with new_file(options["output"], [".onnx"]) as target:
        from dlzoo.inference.onnx import export

        export(dlzoo.load(options["run"], trust=arguments.trust), target)
    print(f"Wrote {target}, and checked it with onnxruntime")


if __name__ == "__main__":
    main()
