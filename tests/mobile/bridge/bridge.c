// Links against libLiteRt.so from the ai-edge-litert wheel. The wheel has no headers, so the
// declarations below follow litert/c/*.h of release 2.5.1.

#include "bridge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Handle;
typedef struct {
  int element_type;
  int layout[17];
} TensorType;
enum { FLOAT32 = 1, CPU = 1, LOCK_READ = 0, LOCK_WRITE = 1 };

int LiteRtCreateEnvironment(int, const void *, Handle *);
int LiteRtCreateModelFromFile(Handle, const char *, Handle *);
int LiteRtCreateOptions(Handle *);
int LiteRtSetOptionsHardwareAccelerators(Handle, int);
int LiteRtCreateCompiledModel(Handle, Handle, Handle, Handle *);
int LiteRtGetModelSignature(Handle, size_t, Handle *);
int LiteRtGetSignatureKey(Handle, const char **);
int LiteRtGetSignatureInputName(Handle, size_t, const char **);
int LiteRtGetSignatureOutputName(Handle, size_t, const char **);
int LiteRtGetSignatureInputTensorByIndex(Handle, size_t, Handle *);
int LiteRtGetSignatureOutputTensorByIndex(Handle, size_t, Handle *);
int LiteRtGetRankedTensorType(Handle, TensorType *);
int LiteRtGetCompiledModelInputBufferRequirements(Handle, size_t, size_t, Handle *);
int LiteRtGetCompiledModelOutputBufferRequirements(Handle, size_t, size_t, Handle *);
int LiteRtCreateManagedTensorBufferFromRequirements(Handle, const TensorType *, Handle, Handle *);
int LiteRtGetTensorBufferPackedSize(Handle, size_t *);
int LiteRtGetTensorBufferTensorType(Handle, TensorType *);
int LiteRtLockTensorBuffer(Handle, void **, int);
int LiteRtUnlockTensorBuffer(Handle);
int LiteRtRunCompiledModel(Handle, size_t, size_t, Handle *, size_t, Handle *);
void LiteRtDestroyTensorBuffer(Handle);
void LiteRtDestroyCompiledModel(Handle);
void LiteRtDestroyOptions(Handle);
void LiteRtDestroyModel(Handle);
void LiteRtDestroyEnvironment(Handle);

#define CHECK(call)                                            \
  do {                                                         \
    int status = (call);                                       \
    if (status) {                                              \
      fprintf(stderr, "%s returned %d.\n", #call, status);     \
      exit(1);                                                 \
    }                                                          \
  } while (0)

struct BridgeModel {
  Handle environment, model, options, compiled_model;
};

BridgeModel *bridge_open_model(const char *path) {
  BridgeModel *model = calloc(1, sizeof *model);
  CHECK(LiteRtCreateEnvironment(0, NULL, &model->environment));
  CHECK(LiteRtCreateOptions(&model->options));
  CHECK(LiteRtSetOptionsHardwareAccelerators(model->options, CPU));
  if (LiteRtCreateModelFromFile(model->environment, path, &model->model) ||
      LiteRtCreateCompiledModel(model->environment, model->model, model->options,
                                &model->compiled_model)) {
    bridge_close_model(model);
    return NULL;
  }
  return model;
}

void bridge_close_model(BridgeModel *model) {
  if (model->compiled_model) LiteRtDestroyCompiledModel(model->compiled_model);
  if (model->model) LiteRtDestroyModel(model->model);
  LiteRtDestroyOptions(model->options);
  LiteRtDestroyEnvironment(model->environment);
  free(model);
}

const char *bridge_get_signature_key(BridgeModel *model, long signature) {
  Handle handle;
  const char *key;
  if (LiteRtGetModelSignature(model->model, signature, &handle)) return NULL;
  CHECK(LiteRtGetSignatureKey(handle, &key));
  return key;
}

const char *bridge_get_tensor_name(BridgeModel *model, long signature, long is_output,
                                   long tensor) {
  Handle handle;
  const char *name;
  CHECK(LiteRtGetModelSignature(model->model, signature, &handle));
  int status = is_output ? LiteRtGetSignatureOutputName(handle, tensor, &name)
                         : LiteRtGetSignatureInputName(handle, tensor, &name);
  return status ? NULL : name;
}

void *bridge_create_buffer(BridgeModel *model, long signature, long is_output, long tensor) {
  Handle signature_handle, tensor_handle, requirements, buffer;
  TensorType type;
  CHECK(LiteRtGetModelSignature(model->model, signature, &signature_handle));
  if (is_output) {
    CHECK(LiteRtGetSignatureOutputTensorByIndex(signature_handle, tensor, &tensor_handle));
    CHECK(LiteRtGetCompiledModelOutputBufferRequirements(model->compiled_model, signature, tensor,
                                                         &requirements));
  } else {
    CHECK(LiteRtGetSignatureInputTensorByIndex(signature_handle, tensor, &tensor_handle));
    CHECK(LiteRtGetCompiledModelInputBufferRequirements(model->compiled_model, signature, tensor,
                                                        &requirements));
  }
  CHECK(LiteRtGetRankedTensorType(tensor_handle, &type));
  CHECK(LiteRtCreateManagedTensorBufferFromRequirements(model->environment, &type, requirements,
                                                        &buffer));
  return buffer;
}

void bridge_destroy_buffer(void *buffer) { LiteRtDestroyTensorBuffer(buffer); }

long bridge_get_byte_count(void *buffer) {
  size_t byte_count;
  CHECK(LiteRtGetTensorBufferPackedSize(buffer, &byte_count));
  return byte_count;
}

long bridge_is_float(void *buffer) {
  TensorType type;
  CHECK(LiteRtGetTensorBufferTensorType(buffer, &type));
  return type.element_type == FLOAT32;
}

void bridge_write_buffer(void *buffer, const void *bytes) {
  void *address;
  CHECK(LiteRtLockTensorBuffer(buffer, &address, LOCK_WRITE));
  memcpy(address, bytes, bridge_get_byte_count(buffer));
  CHECK(LiteRtUnlockTensorBuffer(buffer));
}

void bridge_read_buffer(void *buffer, void *bytes) {
  void *address;
  CHECK(LiteRtLockTensorBuffer(buffer, &address, LOCK_READ));
  memcpy(bytes, address, bridge_get_byte_count(buffer));
  CHECK(LiteRtUnlockTensorBuffer(buffer));
}

void bridge_run(BridgeModel *model, long signature, long input_count, long output_count,
                void **buffers) {
  CHECK(LiteRtRunCompiledModel(model->compiled_model, signature, input_count, buffers,
                               output_count, buffers + input_count));
}
