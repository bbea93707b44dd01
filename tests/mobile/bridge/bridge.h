// A flat interface to LiteRT's C API, for the Kotlin and Swift stand-ins of LiteRT's classes.
// A tensor is addressed by its signature's index and its own index in that signature.
// Every parameter and result is 64 bits wide, so Kotlin needs one calling convention.

typedef struct BridgeModel BridgeModel;

// Returns NULL if LiteRT refuses the file.
BridgeModel *bridge_open_model(const char *path);
void bridge_close_model(BridgeModel *model);

// Each returns NULL for an index past the last.
const char *bridge_get_signature_key(BridgeModel *model, long signature);
const char *bridge_get_tensor_name(BridgeModel *model, long signature, long is_output, long tensor);

void *bridge_create_buffer(BridgeModel *model, long signature, long is_output, long tensor);
void bridge_destroy_buffer(void *buffer);
long bridge_get_byte_count(void *buffer);
long bridge_is_float(void *buffer);
void bridge_write_buffer(void *buffer, const void *bytes);
void bridge_read_buffer(void *buffer, void *bytes);

// `buffers` holds the inputs and then the outputs, in the signature's order.
void bridge_run(BridgeModel *model, long signature, long input_count, long output_count,
                void **buffers);
