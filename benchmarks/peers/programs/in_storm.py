"""A long-run reward by Storm's default, sound solver: `python in_storm.py FILE CONSTANTS`."""

import json
import sys

import stormpy

program = stormpy.parse_prism_program(sys.argv[1], prism_compatibility=True)
program = stormpy.instantiate_constants(program, sys.argv[2])[0]
(question,) = stormpy.parse_properties('R{"present"}=? [LRA]', program)
chain = stormpy.build_model(program)
answer = stormpy.model_checking(chain, question, only_initial_states=True)
print(json.dumps({"states": chain.nr_states, "mean": float(answer[chain.initial_states[0]])}))
