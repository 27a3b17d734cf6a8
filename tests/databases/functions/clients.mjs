// Runs one of ./clients against real servers.

export default async function ({ request: { body: settings } }) {
  try {
    const { default: run } = await import(`./clients/${settings.case}.mjs`);
    return { status: 200, body: { returned: await run(settings) } };
  } catch (error) {
    return { status: 200, body: { error: [error.message, error.cause?.message].filter(Boolean).join(": ") } };
  }
}
