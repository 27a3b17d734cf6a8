# A job does not keep alive the realm that queued it, and node:vm's realms can be collected. So every job runs with the first
# realm, which lasts. The functions that a job calls still have their own.
/^    e->ctx = ctx;$/c e->ctx = list_entry(rt->context_list.next, JSContext, link);
