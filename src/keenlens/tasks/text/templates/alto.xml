<?xml version="1.0" encoding="UTF-8"?>
{% macro box(corners) %}{% set left, top, right, bottom = bounds(corners) %}HPOS="{{ left }}" VPOS="{{ top }}" WIDTH="{{ right - left }}" HEIGHT="{{ bottom - top }}"{% endmacro %}
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">
  <Description>
    <MeasurementUnit>pixel</MeasurementUnit>
    <sourceImageInformation><fileName>{{ picture }}</fileName></sourceImageInformation>
    <Processing ID="keenlens">
      <processingSoftware><softwareName>keenlens</softwareName><softwareVersion>{{ version }}</softwareVersion></processingSoftware>
    </Processing>
  </Description>
  <Layout>
  {% for page, blocks in pages %}
    {% set id = "p%d" % (page.page or 1) %}
    <Page ID="{{ id }}" PHYSICAL_IMG_NR="{{ page.page or 1 }}" WIDTH="{{ page.size[0] }}" HEIGHT="{{ page.size[1] }}"{% if page.flags %} QUALITY_DETAIL="{{ page.flags | join(' ') }}"{% endif %}>
      <PrintSpace {{ box([(0, 0), page.size]) }}>
      {% for lines in blocks %}
        {% set block_id = "%sb%d" % (id, loop.index) %}
        <TextBlock ID="{{ block_id }}" {{ box(lines | sum(attribute="outline", start=())) }}>
        {% for line in lines %}
          <TextLine ID="{{ block_id }}l{{ loop.index }}" {{ box(line.outline) }}>
            <Shape><Polygon POINTS="{{ line.outline | sum(start=()) | join(' ') }}"/></Shape>
            <String CONTENT="{{ line.text }}" WC="{{ '%.4f' % line.confidence }}" {{ box(line.outline) }}/>
          </TextLine>
        {% endfor %}
        </TextBlock>
      {% endfor %}
      </PrintSpace>
    </Page>
  {% endfor %}
  </Layout>
</alto>
