import { catchError, concatMap, filter, from, interval, lastValueFrom, map, of, take, throwError, toArray } from "rxjs";

import { answer } from "./_shared.js";

export default answer(() => Promise.all([
  lastValueFrom(interval(1).pipe(take(6), filter((n) => n % 2), concatMap((n) => from(Promise.resolve(n))), map((n) => n * n), toArray())),
  lastValueFrom(throwError(() => new Error("no")).pipe(catchError((error) => of(error.message)))),
]));
