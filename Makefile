PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
# The ROS 2 wheels exist for this platform alone.
ROS := $(filter Linux-x86_64,$(shell uname -sm | tr ' ' -))
EXTRAS := cpu,train,ray$(if $(ROS),$(shell echo ,)ros)
ISOLATED := $(if $(ROS),$(BIN)/python -m diayn_ros.isolation)
TORCH := $(shell grep '^torch==' constraints.txt)
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
STUBS ?= serving/diayn_serving/rpc

.PHONY: install demo test lint stubs check-stubs check-wheel

install: .venv/.installed

# On Linux, plain torch brings gigabytes of CUDA. With no GPU, look for the CPU build first.
.venv/.installed: pyproject.toml setup.py constraints.txt CMakeLists.txt $(wildcard ros/* diayn_ros/action/* diayn_ros/msg/*)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	if [ "$$(uname -s)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  $(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null \
	  || $(PIP) --no-deps '$(TORCH)+cpu' --index-url $(TORCH_CPU_INDEX) \
	  || echo "No CPU build of torch is to be had: taking the usual one."; \
	fi
	$(PIP) -c constraints.txt --group dev -e '.[$(EXTRAS)]'
	$(if $(ROS),$(PIP) -c constraints.txt ./ros)
	touch $@

demo: install
	$(if $(ROS),,$(error The demo needs the ROS 2 wheels, which are for Linux on x86_64))
	$(ISOLATED) $(BIN)/python examples/demo.py

test: install
	$(ISOLATED) $(BIN)/python -m pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel is built from the sdist, so that both are checked.
check-wheel: install
	rm -rf dist
	$(BIN)/python -m build --no-isolation >/dev/null
	.ci/check-install dist/*.whl

# Newer generators write stubs that refuse older protobuf runtimes. This one needs Python 3.11 or 3.12.
.venv/protoc: | install
	$(PIP) --no-deps --target $@ grpcio-tools==1.62.3

stubs: .venv/protoc
	PYTHONPATH=.venv/protoc $(BIN)/python -c 'import sys; from grpc_tools import _protoc_compiler as c; \
	  sys.exit(c.run_main([word.encode() for word in sys.argv]))' \
	  -Iproto/diayn/v1 --python_out=$(STUBS) --pyi_out=$(STUBS) diayn.proto

check-stubs:
	mkdir -p build/stubs
	$(MAKE) stubs STUBS=build/stubs
	diff build/stubs/diayn_pb2.py $(STUBS)/diayn_pb2.py
	diff build/stubs/diayn_pb2.pyi $(STUBS)/diayn_pb2.pyi
