/* The executor: a state machine without I/O, clocks or threads. Start runs, take the requests that
 * are ready, and reply to each exactly once, in any order. Include <sennit.h>, not this file. */

typedef struct sn_exec sn_exec;
typedef struct sn_run sn_run; /* lasts until the reply to its SN_REQUEST_DONE */

typedef enum {
    /* `args` is a record, close to OpenAI's chat format. What the program did not set is absent.
     *   "model"     text
     *   "messages"  a list of {role, content}, perhaps with "name". Content is text, or a list of
     *               parts: {type: "text", text}, bytes (an image, with its media type), or any
     *               other record, to be sent as it is. An assistant's message may have
     *               "tool_calls", a list of {id, type: "function", function: {name, arguments}}
     *               whose arguments are JSON text; its content may then be "". A tool's message
     *               has "tool_call_id".
     *   "temperature", "top_p" (numbers), "max_tokens", "seed" (ints), "stop" (a list of texts)
     *   "tools"     a list of {type: "function", function: {name, description, parameters}}
     *   "schema"    the JSON schema that the answer's text must follow; its root may be any type
     *   "logprobs"  true to ask for them
     *   "extra"     a record of more fields for the body, which win over all others
     * Reply with the answer's text, or with a record of which any field may be absent or none:
     *   "text"; "refusal" (text); "usage" ({input, output}, in tokens)
     *   "finish"      "stop", "tool_calls", "length", "content_filter", or another text
     *   "tool_calls"  a list of {id, name, arguments}, the arguments as JSON text
     *   "logprobs"    a list of {token, logprob}
     * A refusal, "length" and "content_filter" fail the call with SN_FAULT_MODEL. A text off its
     * schema fails it with SN_FAULT_VALUE, unless the reply has tool calls. */
    SN_REQUEST_MODEL,
    SN_REQUEST_HOST,     /* reply with what `function` gives for `args` and `params` */
    SN_REQUEST_EQUATION, /* reply with the result of `prim` on the tree `args`, and `params` */
    SN_REQUEST_TICK,     /* a pause in a long computation, to look for signals; no need to reply */
    SN_REQUEST_DONE      /* `args` is the run's result, or its failure; reply with anything */
} sn_request_kind;

/* Owned by the executor, and valid until the reply. */
typedef struct {
    sn_request_kind kind;
    sn_run *run;
    void *tag;      /* the run's */
    unsigned flags; /* the run's */
    const sn_eqn *eqn;
    sn_prim *prim;
    sn_rule rule; /* which of a host primitive's rules `function` is */
    sn_value *function, *args, *params;
    bool overlaps; /* sn_sched lets it run beside others */
} sn_request;

typedef enum {
    SN_RUN_KEEP = 1,         /* a failed row of a batch holds its failure; the others finish */
    SN_RUN_SERIAL = 2,       /* all requests come one at a time, by equation and then by row */
    SN_RUN_OWN_MODELS = 4,   /* the caller answers model requests, which wait their turn */
    SN_RUN_CHECKPOINTS = 8,  /* checkpoints come as SN_REQUEST_EQUATION */
    SN_RUN_EQUATIONS = 16,   /* so do all equations but maps */
    SN_RUN_INNER = 32,       /* ... except the program's own: only those nested in them */
    SN_RUN_SEQUENTIAL = 64,  /* those requests come as under SN_RUN_SERIAL */
    SN_RUN_ROW_BY_ROW = 128, /* batch rules are not called */
    SN_RUN_REPLAY = 256,     /* a runtime answers model requests from its journal, or fails them */
    SN_RUN_ATTEMPTED =
        512, /* its failure is dealt with; an attempt adds it to its requests' flags */
} sn_run_flag;

typedef struct {
    unsigned flags;
    void *tag;
    sn_value *memo;   /* from sn_memo_new: equal requests are made once */
    sn_value *parent; /* from sn_request_scope: the request on whose behalf it runs */
    uint64_t row;     /* its row in a data set, from 1, which prefixes addresses; else 0 */
    sn_value *about;  /* what a report shows as that row's input */
} sn_run_options;

sn_exec *sn_exec_new(void);
void sn_exec_free(sn_exec *exec); /* also ends its runs, and voids their requests */
/* `args` is a tuple. Bad arguments make a run that is done at once. `options` may be NULL. */
sn_run *sn_exec_start(sn_exec *exec, sn_ir *ir, sn_value *args, const sn_run_options *options);
/* Computes until there is a request, and gives NULL if none can come before a reply. Without
 * `new_rows`, rows that would add requests stay unstarted: a driver that is full says so. */
sn_request *sn_exec_next(sn_exec *exec, bool new_rows);
void sn_exec_reply(sn_exec *exec, sn_request *request, sn_value *reply);
/* The run makes no more requests. It is done, with a failure, when those out have replies. */
void sn_exec_cancel(sn_exec *exec, sn_run *run);

/* False once a failure or a cancellation has made its reply useless. Any reply will then do. */
bool sn_request_needed(const sn_request *request);
/* Text that names its path through rows, loops and rules, the same in every run. */
sn_value *sn_request_address(const sn_request *request);
/* The `parent` for runs on its behalf, which prefixes their addresses. It outlives the reply. */
sn_value *sn_request_scope(const sn_request *request);
/* Bytes that sort requests by equation and then by row. */
sn_value *sn_request_order(const sn_request *request);

/* A table of results by primitive, tree and params, which runs on any threads may share. */
sn_value *sn_memo_new(void);
sn_value *sn_memo_get(sn_value *memo, sn_prim *prim, sn_value *tree,
                      sn_value *params); /* or NULL */
sn_value *sn_memo_put(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params,
                      sn_value *result);
