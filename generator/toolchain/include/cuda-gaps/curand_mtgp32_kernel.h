// Clang's CUDA prelude includes this header, which comes only with cuRAND.
