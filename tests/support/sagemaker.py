"""SageMaker's part, which moto does not play: it runs the real container, and passes requests to it."""

import json
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from uuid import uuid4

import httpx2
from click.testing import CliRunner
from packaging.requirements import Requirement
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from harpia.cli.main import command
from harpia_infra.moto_backend import moto_clients

_ROOT = Path(__file__).parents[2]
IMAGE = "123456789012.dkr.ecr.us-east-1.amazonaws.com/harpia-judge:1"
CPU = "--instance-type=ml.m5.xlarge"  # moto knows no ml.g5


def deploy(*arguments, **options):
    """In this process, since the SDK takes seconds to import. An error is raised."""
    return CliRunner().invoke(
        command, ["judge", "deploy", *map(str, arguments)], catch_exceptions=False, **options
    )


def download_model(clients, endpoint, folder):
    """As SageMaker fills /opt/ml/model."""
    configuration = clients["sagemaker"].describe_endpoint(EndpointName=endpoint)["EndpointConfigName"]
    (variant,) = clients["sagemaker"].describe_endpoint_config(EndpointConfigName=configuration)[
        "ProductionVariants"
    ]
    container = clients["sagemaker"].describe_model(ModelName=variant["ModelName"])["PrimaryContainer"]
    place = _object(container["ModelDataSource"]["S3DataSource"]["S3Uri"])
    for one in clients["s3"].list_objects_v2(Bucket=place["Bucket"], Prefix=place["Key"])["Contents"]:
        path = folder / one["Key"].removeprefix(place["Key"])
        path.parent.mkdir(parents=True, exist_ok=True)
        clients["s3"].download_file(place["Bucket"], one["Key"], str(path))
    return container


def lay_out_image(image):
    """Links into a folder what the Dockerfile copies and installs, and gives the command that it starts."""
    dockerfile = (_ROOT / "model_endpoints/Dockerfile").read_text()
    for source, target in re.findall(r"^COPY (\S+) (\w+)$", dockerfile, re.MULTILINE):
        (image / target).symlink_to(_ROOT / source)
    waiting, seen = [*map(Requirement, re.findall(r"--constraint \S+ (.*)", dockerfile)[0].split())], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        found = distribution(wanted.name)
        for name in {
            line.partition("/")[0].partition(",")[0] for line in found.read_text("RECORD").splitlines()
        }:
            if name != "__pycache__" and not (image / name).exists():
                (image / name).symlink_to(found.locate_file(name))
        waiting += [
            need
            for need in map(Requirement, found.requires or ())
            if not need.marker or any(need.marker.evaluate({"extra": one}) for one in ("", *wanted.extras))
        ]
    entry, arguments = map(json.loads, re.findall(r"^(?:ENTRYPOINT|CMD) (.*)", dockerfile, re.MULTILINE))
    return [sys.executable, "-S", *entry[1:], *arguments]  # -S hides every other package


@contextmanager
def running_container(folder, image):
    """Gives its address. `image` is an empty folder."""
    environment = os.environ | {"HARPIA_MODEL": str(folder), "SAGEMAKER_BIND_TO_PORT": "0", "PYTHONPATH": ""}
    start = lay_out_image(image)
    with subprocess.Popen(start, cwd=image, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving on (\S+)\n", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield found[1]
        finally:
            process.terminate()
            process.wait()


class Runtime:
    """The `sagemaker-runtime` API. `faults` are replies given in the container's place, each once."""

    def __init__(self, moto_endpoint, container):
        self.clients, self.container = moto_clients(moto_endpoint), container
        self.invocations, self.faults = [], []
        self._up, self._pool = threading.Event(), ThreadPoolExecutor(16)
        self._up.set()
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._up.set()
        self._server.shutdown()
        self._server.server_close()
        self._pool.shutdown()

    def scale(self, endpoint, instances):
        capacity = {"VariantName": "AllTraffic", "DesiredInstanceCount": instances}
        self.clients["sagemaker"].update_endpoint_weights_and_capacities(
            EndpointName=endpoint, DesiredWeightsAndCapacities=[capacity]
        )
        self._up.set() if instances else self._up.clear()

    def _answer(self, request):
        _, _, endpoint, kind = request.path.split("/")
        if kind == "async-invocations":
            return self._enqueue(endpoint, request.headers)
        self.invocations.append(request.data)
        status, body = self._forward(request.data, request.content_type)
        if status == 200:
            return Response(body)
        error = {"Message": "See the log.", "OriginalStatusCode": status, "OriginalMessage": body.decode()}
        return Response(json.dumps(error), 424, {"x-amzn-ErrorType": "ModelError"})

    def _enqueue(self, endpoint, headers):
        control, s3, call = self.clients["sagemaker"], self.clients["s3"], uuid4().hex
        name = control.describe_endpoint(EndpointName=endpoint)["EndpointConfigName"]
        places = control.describe_endpoint_config(EndpointConfigName=name)["AsyncInferenceConfig"]
        output = f"{places['OutputConfig']['S3OutputPath']}/{call}.out"
        failure = f"{places['OutputConfig']['S3FailurePath']}/{call}-error.out"
        given = s3.get_object(**_object(headers["X-Amzn-SageMaker-InputLocation"]))["Body"].read()
        self.invocations.append(given)

        def work(content_type):
            self._up.wait()
            status, body = self._forward(given, content_type)
            s3.put_object(**_object(output if status == 200 else failure), Body=body)

        self._pool.submit(work, headers["X-Amzn-SageMaker-Content-Type"])
        where = {"X-Amzn-SageMaker-OutputLocation": output, "X-Amzn-SageMaker-FailureLocation": failure}
        return Response(json.dumps({"InferenceId": call}), 202, where)

    def _forward(self, body, content_type):
        if self.faults:
            return self.faults.pop(0)
        headers = {"Content-Type": content_type}
        reply = httpx2.post(f"{self.container}/invocations", content=body, headers=headers, timeout=120)
        return reply.status_code, reply.content


def _object(place):
    _, _, bucket, key = place.split("/", 3)
    return {"Bucket": bucket, "Key": key}
