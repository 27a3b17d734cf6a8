# A string that would be too long is a RangeError in V8, and packages test for its message.
/JS_ThrowInternalError(ctx, "string too long");/c JS_ThrowRangeError(ctx, "Invalid string length");
/JS_ThrowInternalError(s->ctx, "string too long");/c JS_ThrowRangeError(s->ctx, "Invalid string length");
/JS_ThrowRangeError(ctx, "string too long");/c JS_ThrowRangeError(ctx, "Invalid string length");
