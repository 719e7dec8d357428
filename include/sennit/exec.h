/* The executor. Include <sennit.h>, not this file.
 *
 * The executor runs programs without I/O, clocks or threads. When it meets something that it cannot
 * compute, such as a model call, it hands out a request. Start runs, take the requests that are
 * ready, and reply to each exactly once, in any order. */

/* An executor, which may have many runs at once. */
typedef struct sn_exec sn_exec;

/* One execution of a program. It lasts until the reply to its SN_REQUEST_DONE. */
typedef struct sn_run sn_run;

/* What a request asks for, and so how to reply to it. */
typedef enum {
    /* A model call. `args` is a record that is close to OpenAI's chat format. A field that the
     * program did not set is absent.
     *   "model"     A text.
     *   "messages"  A list of {role, content}, perhaps with "name". A content is a text or a list
     *               of parts. A part is {type: "text", text}, or bytes (an image, with its media
     *               type), or any other record, which is to be sent as it is. An assistant's
     *               message may have "tool_calls", a list of {id, type: "function", function:
     *               {name, arguments}} whose arguments are JSON text; its content may then be "".
     *               A tool's message has "tool_call_id".
     *   "temperature" and "top_p" are numbers, "max_tokens" and "seed" are ints, and "stop" is a
     *               list of texts.
     *   "tools"     A list of {type: "function", function: {name, description, parameters}}.
     *   "schema"    The JSON schema that the answer's text must follow. Its root may be any type.
     *   "logprobs"  True to ask for log-probabilities. "top_logprobs" asks for so many others.
     *   "extra"     A record of more fields for the body, which override all the others. An object
     *               without a "type" is merged into the body's object of that name.
     *
     * Reply with the answer's text, or with a record in which any field may be absent or none.
     *   "text", "refusal"  Texts.
     *   "usage"       {input, output}, in tokens.
     *   "finish"      "stop", "tool_calls", "length", "content_filter", or another text.
     *   "tool_calls"  A list of {id, name, arguments}, whose arguments are JSON text.
     *   "logprobs"    A list of {token, logprob}. "top_logprobs" has such a list for each token.
     *   "state"       Any JSON that should come back with those tool calls. The id of each call
     *                 gets the JSON of {state, index} as its sn_attachment, where `index` is the
     *                 call's place in the list. A later request has it wherever it has that id.
     *
     * A refusal fails the call with SN_FAULT_MODEL. So do "length", "content_filter", and the other
     * words by which providers say that a reply is not whole. A text that does not fit its schema
     * fails it with SN_FAULT_VALUE, unless the reply has tool calls.
     *
     * For the primitive "embed", `args` is {input, model} and perhaps "dimensions", where the input
     * is one text. Reply with {embedding} and perhaps "usage". The embedding is an array, a list of
     * numbers, or the base64 of little-endian floats of 32 bits. */
    SN_REQUEST_MODEL,
    /* A host call. Reply with what `function` returns for `args` and `params`. */
    SN_REQUEST_HOST,
    /* An equation that the run's flags hand to the caller. Reply with the result of `prim` on the
     * tree `args` and on `params`. */
    SN_REQUEST_EQUATION,
    /* A pause in a long computation, in which the caller may look for signals. It needs no reply.
     */
    SN_REQUEST_TICK,
    /* The end of a run. `args` is its result or its failure. Reply with anything. */
    SN_REQUEST_DONE,
    /* News of a call, which sn_session_next gives for a run that has SN_RUN_EVENTS. It needs no
     * reply, and is valid until the next sn_session_next. `args` is a record of these fields.
     *   "call"  A text that tells the call from the others of its run.
     *   "row"   Its row in the outermost batch, from 0, or none.
     *   "name"  The tool's name, or the name that the program gives the model call, or none.
     *   "kind"  One of the following texts, each of which has one more field.
     *     "text"         "text" is the next piece of a model's reply.
     *     "retry"        The call's text so far is void, for "reason", and it starts anew.
     *     "tool_call"    A primitive with SN_PRIM_TOOL is about to be called on "arguments".
     *     "tool_result"  That call has given "result".
     *     "failure"      A model call or a tool has failed, for "reason". Its text is no answer. */
    SN_REQUEST_EVENT
} sn_request_kind;

/* Something that the executor needs. The executor owns it, and it is valid until the reply. */
typedef struct {
    sn_request_kind kind;
    sn_run *run;
    void *tag;      /* The tag of the run. */
    unsigned flags; /* The flags of the run. */
    const sn_eqn *eqn;
    sn_prim *prim;
    sn_rule rule; /* Which of a host primitive's rules `function` is. */
    sn_value *function, *args, *params;
    bool overlaps; /* Whether sn_sched lets it run beside others. */
} sn_request;

/* Flags that change how a run works. Combine them with |. */
typedef enum {
    /* A failed row of a batch holds its failure, and the other rows finish. */
    SN_RUN_KEEP = 1,
    /* All requests come one at a time, ordered by equation and then by row. */
    SN_RUN_SERIAL = 2,
    /* The caller answers model requests, and they wait their turn as host calls do. */
    SN_RUN_OWN_MODELS = 4,
    /* Each checkpoint comes as an SN_REQUEST_EQUATION. */
    SN_RUN_CHECKPOINTS = 8,
    /* Each equation but a map comes as an SN_REQUEST_EQUATION. */
    SN_RUN_EQUATIONS = 16,
    /* With SN_RUN_EQUATIONS: the program's own equations do not come, only those inside them. */
    SN_RUN_INNER = 32,
    /* Requests for equations come one at a time, as under SN_RUN_SERIAL. */
    SN_RUN_SEQUENTIAL = 64,
    /* Batch rules are not called. */
    SN_RUN_ROW_BY_ROW = 128,
    /* A runtime answers model requests from its journal, and fails those that it lacks. */
    SN_RUN_REPLAY = 256,
    /* The caller carries on after a failure. An attempt adds this to its requests' flags. */
    SN_RUN_ATTEMPTED = 512,
    /* A session streams the replies of models, and hands out SN_REQUEST_EVENT. */
    SN_RUN_EVENTS = 1024,
} sn_run_flag;

/* How to start a run. Any field may be left zero. */
typedef struct {
    unsigned flags;   /* Any of sn_run_flag. */
    void *tag;        /* The caller's own, which comes back in each request. */
    sn_value *memo;   /* From sn_memo_new. Equal requests are then made once. */
    sn_value *parent; /* From sn_request_scope: the request on whose behalf this runs. */
    uint64_t row;     /* Its row in a data set, counted from 1. It prefixes the addresses. */
    sn_value *about;  /* What a report shows as that row's input. */

    /* Lets the caller read a large result while it is made, so that the engine never holds all of
     * it. It may be called for lists of the result that a map of pure equations fills, such as
     * those of a batch. `lists` is a tuple with the next rows of each, and no part of it may be
     * kept after the call. `gathered` is what the last call for those lists returned, or NULL.
     * Return a tuple with a value for each list, or a failure for the run. In the run's result, the
     * values of the last call stand in place of the lists. */
    sn_value *(*gather)(sn_value *gathered, sn_value *lists);
} sn_run_options;

/* Makes an executor. */
sn_exec *sn_exec_new(void);

/* Frees an executor. Its runs end, and their requests must not be used again. */
void sn_exec_free(sn_exec *exec);

/* Starts a run of `ir` on a tuple of arguments. `options` may be NULL. If the arguments do not suit
 * the program, the run is done at once, with a failure. */
sn_run *sn_exec_start(sn_exec *exec, sn_ir *ir, sn_value *args, const sn_run_options *options);

/* Computes until there is a request, and returns it. Returns NULL if none can come before the next
 * reply. A caller that has enough in flight passes false for `new_rows`, and rows that would add
 * requests are then not started. */
sn_request *sn_exec_next(sn_exec *exec, bool new_rows);

/* Replies to a request, with a result or a failure. */
void sn_exec_reply(sn_exec *exec, sn_request *request, sn_value *reply);

/* Stops a run from making more requests. Once those that are out have their replies, it is done,
 * with a failure. */
void sn_exec_cancel(sn_exec *exec, sn_run *run);

/* ---- Requests ---- */

/* Returns false once a failure or a cancellation has made the request's reply useless. It must
 * still get a reply, but any will do. */
bool sn_request_needed(const sn_request *request);

/* Returns the request's address: a text that names its path through rows, loops and rules. It is
 * the same each time the program runs. */
sn_value *sn_request_address(const sn_request *request);

/* Returns the `parent` for runs that are started on behalf of this request, which prefixes their
 * addresses. It stays valid after the reply. */
sn_value *sn_request_scope(const sn_request *request);

/* Returns a list of the tags of the request's equation, and of the control flow around that. A tag
 * may be in it more than once. */
sn_value *sn_request_tags(const sn_request *request);

/* Returns bytes by which requests sort by equation, and then by row. */
sn_value *sn_request_order(const sn_request *request);

/* ---- Memos ---- */

/* Makes a memo: a table of results by primitive, tree and params. Runs on any threads may share
 * one. */
sn_value *sn_memo_new(void);

/* Returns the result that a memo holds for this application, or NULL if it holds none. */
sn_value *sn_memo_get(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params);

/* Stores the result of an application in a memo. Returns a failure if it cannot. */
sn_value *sn_memo_put(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params,
                      sn_value *result);
