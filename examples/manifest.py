#!/usr/bin/env python3
"""Usage: manifest.py LIBRARIES. Prints a Ninja manifest like CMake's, for the tutorial."""
import random
import sys

RULES = """rule CXX
  depfile = $DEP_FILE
  deps = gcc
  command = /usr/bin/c++ $DEFINES $INCLUDES $FLAGS -MD -MT $out -MF $DEP_FILE -o $out -c $in
  description = Building CXX object $out
rule AR
  command = ar qc $out $in"""


def folder_of(number):
    return f"modules/group{number % 37}/lib{number}"


def print_library(number):
    folder = folder_of(number)
    object_folder = f"{folder}/CMakeFiles/lib{number}.dir"
    defines = [f"-DHAVE_FEATURE_{random.randrange(99)}=1" for _ in range(random.randint(2, 8))]
    includes = [f"-I/src/project/{folder_of(other)}/include"
                for other in random.sample(range(1000), random.randint(2, 10))]
    objects = [f"{object_folder}/source_{i}.cpp.o" for i in range(random.randint(10, 90))]
    for i, name in enumerate(objects):
        print(f"""build {name}: CXX /src/project/{folder}/source_{i}.cpp
  DEFINES = {" ".join(defines)}
  DEP_FILE = {name}.d
  FLAGS = -O2 -g -std=gnu++17 -fPIC -Wall -Wextra
  INCLUDES = {" ".join(includes)}
  OBJECT_DIR = {object_folder}
  OBJECT_FILE_DIR = {object_folder}
""")
    archive = f"{folder}/lib{number}.a"
    print(f"build {archive}: AR", *objects)
    return archive


random.seed(1)
print(RULES)
print("build all: phony", *[print_library(number) for number in range(int(sys.argv[1]))])
print("default all")
