// Starts Swagger UI. Its default validator would send the schema's address to another site.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#api-browser", deepLinking: true, validatorUrl: null });
