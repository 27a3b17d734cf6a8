import middy from "@middy/core";
import httpErrorHandler from "@middy/http-error-handler";
import jsonBodyParser from "@middy/http-json-body-parser";

const lambdaHandler = async (event, context) => ({
  statusCode: 201,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify({ got: event.body, hasTime: context.getRemainingTimeInMillis() > 1000 }),
});

export const handler = middy().use(jsonBodyParser()).use(httpErrorHandler({ logger: false })).handler(lambdaHandler);
