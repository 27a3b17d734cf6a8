# Gives QuickJS an async context: a value that each promise reaction and each job remembers from when it was
# registered, and that is current again while it runs. QuickJS's own hooks see neither `await` nor reactions.
# cc.sh checks that each rule's first address matches one line. src/async_context.rs calls the two added functions.
/^typedef struct JSJobEntry {$/i static JSValue async_context = JS_UNDEFINED;
/^typedef struct JSJobEntry {$/i JSValue scission_get_async_context(JSContext *ctx) { return JS_DupValue(ctx, async_context); }
/^typedef struct JSJobEntry {$/i JSValue scission_swap_async_context(JSValue next) { JSValue last = async_context; async_context = next; return last; }

# Jobs. A FinalizationRegistry's callback gets no context, since it is queued by whoever happens to free the object.
/^typedef struct JSJobEntry {$/i static JSJobFunc js_finrec_job;
/^    JSJobFunc \*job_func;$/a JSValue async_context;
/^    e->job_func = job_func;$/a e->async_context = job_func == js_finrec_job ? JS_UNDEFINED : js_dup(async_context);
/^    res = e->job_func(/i JSValue outer_context = scission_swap_async_context(e->async_context);
# A job that throws leaves its context current, which says whose exception it is.
/^    res = e->job_func(/a JS_FreeValue(ctx, JS_IsException(res) ? outer_context : scission_swap_async_context(outer_context));

# Reactions, which become jobs when their promise settles.
/^    struct list_head link; .*promise_reaction_job/a JSValue async_context;
/^        rd->handler = js_dup(handler);$/a rd->async_context = js_dup(async_context);
/^    JS_FreeValueRT(rt, rd->handler);$/a JS_FreeValueRT(rt, rd->async_context);
/JS_MarkValue(rt, rd->handler, mark_func);$/a JS_MarkValue(rt, rd->async_context, mark_func);
/^        args\[3\] = js_bool(is_reject);$/a JSValue outer_context = scission_swap_async_context(rd->async_context);
/^    list_for_each_safe(el, el1, &s->promise_reactions\[is_reject\])/,/^    }$/s/JS_EnqueueJob(.*;/& scission_swap_async_context(outer_context);/
