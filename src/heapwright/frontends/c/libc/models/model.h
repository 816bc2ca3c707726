/* What every model of the C library includes.

   `model_f` stands for the function `f`, and a variable that is not static stands for the variable of its
   name. `registry.py` lists both. A model calls another by its plain name, and gets the model even if the
   user defines that name. Models are compiled with the user's data model, without the system's headers,
   and must not depend on the signedness of `char`. */
#pragma once
#include <stdlib.h>
#include <string.h>

#include "../heapwright.h"

/* `errno = code`. It costs nothing in a program that never reads `errno`. */
void __set_errno(int code);
